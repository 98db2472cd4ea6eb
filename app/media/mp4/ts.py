"""Checks whether an MPEG transport stream's packets are complete."""

import itertools
import statistics
from collections.abc import Iterable, Iterator

from app.media.mp4.sniff import TS_PACKET

_FRAME_START = b"\0\0\1"
_STUFFING_PID = 0x1FFF


def layout(head: bytes) -> frozenset[tuple[int, int]] | None:
    """The type and id of each stream in the first programme table, if `head` holds one."""
    for packet in _packets(head):
        payload = _payload(packet)
        if not (packet[1] & 0x40 and payload):
            continue
        table = payload[1 + payload[0] :]
        if table[:1] == b"\2" and len(table) >= 12:
            table = table[: (int.from_bytes(table[1:3]) & 0xFFF) - 1]
            place, streams = 12 + (int.from_bytes(table[10:12]) & 0xFFF), set()
            while len(entry := table[place : place + 5]) == 5:
                streams.add((entry[0], int.from_bytes(entry[1:3]) & 0x1FFF))
                place += 5 + (int.from_bytes(entry[3:]) & 0xFFF)
            return frozenset(streams)
    return None


def ends_mid_frame(data: bytes) -> bool:
    """An audio PES states its length. A video frame's last packet is nearly always padded."""
    packets = (p for p in _packets(data, backwards=True) if _pid(p) != _STUFFING_PID)
    if (last := next(packets, None)) is None:
        return False
    size = 0
    for packet in (p for p in itertools.chain([last], packets) if _pid(p) == _pid(last)):
        size += len(payload := _payload(packet))
        if packet[1] & 0x40:
            if not payload.startswith(_FRAME_START):
                return False
            if stated := int.from_bytes(payload[4:6]):
                return size < 6 + stated
            break
    if last[-2:] in (b"\0\0", b"\xff\xff"):
        return False
    length, flags = last[4], last[5]
    return not last[3] & 0x20 or (bool(flags) and length == (7 if flags & 0x10 else 1))


def may_lack_audio(data: bytes, is_level: bool) -> bool:
    """Whether the data ends as it would if more audio were to follow.

    A muxer writes audio in blocks, after every few frames. So the audio has really ended if more
    frames follow it than ever before, or if the last thing written is a block that is not full.
    `is_level` says that the audio reaches as far as the last frame's decoding time.
    """
    starts = (_payload(packet) for packet in _packets(data) if packet[1] & 0x40)
    headers = [start for start in starts if start.startswith(_FRAME_START) and start[5:]]
    order = "".join("v" if 0xE0 <= header[3] <= 0xEF else "a" for header in headers)
    *runs, last_run = map(len, order.split("a"))
    if last_run or not runs:
        return last_run <= max(runs, default=0) + 1
    sizes = [int.from_bytes(h[4:6]) for h, kind in zip(headers, order, strict=True) if kind == "a"]
    return is_level and sizes[-1] >= 0.75 * statistics.median(sizes)


def counters_continue(earlier: bytes, later: bytes) -> bool:
    """Whether every stream's packet counter runs on from one segment into the next."""
    last = _counters(_packets(earlier))
    first = _counters(_packets(later, backwards=True))
    return all((last[pid] + 1) % 16 == first[pid] for pid in last.keys() & first.keys())


def counters_restart(data: bytes) -> bool:
    return set(_counters(_packets(data, backwards=True)).values()) <= {0, 1}


def _counters(packets: Iterable[bytes]) -> dict[int, int]:
    """Each media stream's counter at the last of its packets."""
    counters, media = {}, set()
    for packet in packets:
        if packet[3] & 0x10:
            counters[_pid(packet)] = packet[3] & 0xF
            if packet[1] & 0x40 and _payload(packet).startswith(_FRAME_START):
                media.add(_pid(packet))
    return {pid: counters[pid] for pid in media}


def _packets(data: bytes, *, backwards: bool = False) -> Iterator[bytes]:
    starts = range(0, len(data) - TS_PACKET + 1, TS_PACKET)
    return (data[start : start + TS_PACKET] for start in (starts[::-1] if backwards else starts))


def _pid(packet: bytes) -> int:
    return int.from_bytes(packet[1:3]) & 0x1FFF


def _payload(packet: bytes) -> bytes:
    return packet[5 + packet[4] :] if packet[3] & 0x20 else packet[4:]
