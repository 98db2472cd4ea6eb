"""Gives a decoding time to packets that come without one."""

from collections.abc import Iterable, Iterator
from typing import Any

_MOST_HELD = 64
_USUAL_FRAME_S = 0.04


def with_timestamps(packets: Iterable[Any]) -> Iterator[Any]:
    """Matroska gives none until its frame order has settled, a transport stream none for audio
    that it has yet to identify, and a bare stream none at all.
    """
    held: dict[int, list[Any]] = {}
    latest: dict[int, int] = {}
    for packet in packets:
        if not packet.size:
            continue
        index, dts = packet.stream_index, packet.dts
        if dts is None:
            held.setdefault(index, []).append(packet)
            if len(held[index]) == _MOST_HELD:
                run = held.pop(index)
                latest[index] = _fill_in(run, latest.get(index), None)
                yield from run
            continue
        if held and index in held:
            run = held.pop(index)
            _fill_in(run, latest.get(index), packet)
            yield from run
        latest[index] = dts
        yield packet
    for index, run in held.items():
        _fill_in(run, latest.get(index), None)
        yield from run


def _fill_in(run: list[Any], before: int | None, after: Any) -> int:
    """Space `run` out between its neighbours, and return its last time."""
    usual = max(round(_USUAL_FRAME_S / float(run[0].time_base)), 1)
    step: float = run[0].duration or (after is not None and after.duration) or usual
    if before is not None:
        if after is not None and 0 < (after.dts - before) / (len(run) + 1) < 1.5 * step:
            step = (after.dts - before) / (len(run) + 1)
        start = before + step
    elif after is not None:
        start = after.dts - len(run) * step
    else:
        shown = [p.pts - place * step for place, p in enumerate(run) if p.pts is not None]
        start = min(shown, default=0)
    for place, packet in enumerate(run):
        packet.dts = round(start + place * step)
    return int(run[-1].dts)
