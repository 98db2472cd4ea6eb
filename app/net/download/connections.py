"""Fills a partial file over one or more connections, each on its own thread."""

import threading
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from queue import Empty, SimpleQueue

from app.core.errors import Interrupted, JobError, RetryableError, Snooze
from app.core.threads import in_background
from app.net.download.options import DownloadOptions, Watcher
from app.net.download.partial import PartialFile, Remote
from app.net.download.ranges import (
    HUGE,
    MIB,
    ClaimedRange,
    is_worth_splitting,
    next_claim,
    room_ahead,
)
from app.net.download.remote_file import (
    OVERLAP,
    Answer,
    NotTheFile,
    RemoteChanged,
    RemoteFile,
    is_same_version,
    refuse_notice,
)
from app.net.http.responses import HttpError, NetworkError, Response
from app.net.limits import HostSlots, Slot, machine_rate, throttle

_TICK_S = 0.03
_SAVE_EVERY_S = 0.2
_SYNC_EVERY_S = 0.25
_SYNC_EVERY_BYTES = 16 * MIB
_PIECE_S = 5  # An extra connection can be handed to a waiting download this often.
_WAIT_BEFORE_YIELDING_S = 1
_WORTH_RECORDING = 64 * 1024
_FAST_BYTES_PER_S = 8 * MIB


@dataclass(eq=False)
class _Connection:
    slot: Slot
    claim: ClaimedRange | None = None
    response: Response | None = None
    alone: bool = True  # No other connection was open during its current request.
    received: int = 0
    largest_piece: int = 4 * MIB


class Transfer:
    def __init__(
        self,
        source: RemoteFile,
        folder: Path,
        file: PartialFile | None,
        options: DownloadOptions,
        slots: HostSlots,
        watcher: Watcher,
        *,
        single: bool,
    ) -> None:
        self._source = source
        self._folder = folder
        self._options = options
        self._slots = slots
        self._watcher = watcher
        self.file = file
        # The bytes so far came from another link, and the first answer must match them.
        self.is_taking_over = file is not None and (
            file.folder != folder or file.remote.link not in ("", source.link)
        )
        self._lock = threading.RLock()
        self._ended = SimpleQueue[_Connection]()
        self._over = threading.Event()
        self._connections: list[_Connection] = []
        self._most = 1 if single or options.rate else slots.limit
        self._error: BaseException | None = None
        self._furthest = 0
        self._unconnected_since = time.monotonic()
        self._first_answer: tuple[float, int] | None = None
        self._syncer: threading.Thread | None = None

    def run(self) -> PartialFile:
        """The calling thread never touches the network, so it can always be interrupted."""
        saved = synced = time.monotonic()
        synced_bytes = 0
        try:
            while not (self.file and self.file.is_complete):
                if self._error:
                    raise self._error
                self._watcher.check()
                self._add_connections()
                self._report()
                with suppress(Empty):
                    self._ended.get(timeout=_TICK_S)
                now = time.monotonic()
                if self.file and now - saved > _SAVE_EVERY_S:
                    saved = now
                    self.file.save()
                unsynced = self._furthest - synced_bytes
                if self.file and (now - synced > _SYNC_EVERY_S or unsynced > _SYNC_EVERY_BYTES):
                    synced, synced_bytes = now, self._furthest
                    self._sync_in_background(self.file)
            if self._error:
                raise self._error
            if self._options.flush_later:
                self.file.sync_with(self._options.flush_later)
            else:
                self.file.sync()
            return self.file
        finally:
            self._stop()

    def _stop(self) -> None:
        with self._lock:
            self._over.set()
            for connection in self._connections:
                connection.slot.release()
                if connection.response:
                    connection.response.interrupt()
            self._connections.clear()
        if self.file:
            self.file.close()
            # A small whole file is quicker to fetch again than to keep a record of.
            if not (self.file.is_complete and self.file.done < _WORTH_RECORDING):
                self.file.save()

    def _report(self) -> None:
        done, size = (self.file.done, self.file.remote.size) if self.file else (0, None)
        if self._connections or done == size:
            self._unconnected_since = time.monotonic()
            self._watcher.progress(done, size)
            return
        self._watcher.progress(done, size, note="Waiting for a free connection to this host")
        self._watcher.alive()  # Waiting for one's turn is not a stall.
        if (
            self._options.while_waiting
            and time.monotonic() - self._unconnected_since > _WAIT_BEFORE_YIELDING_S
        ):
            self._unconnected_since = time.monotonic()
            self._options.while_waiting()

    def _sync_in_background(self, file: PartialFile) -> None:
        """Flushing as we go leaves little for the final flush to wait for."""

        def sync() -> None:
            try:
                file.sync(keep_cached=self._options.will_be_read or (file.remote.size or 0) < HUGE)
            except OSError as error:
                self._error = error

        if not (self._syncer and self._syncer.is_alive()):
            self._syncer = threading.Thread(target=sync, daemon=True)
            self._syncer.start()

    def _add_connections(self) -> None:
        with self._lock:
            if self._error:
                return
            for connection in self._connections:
                connection.slot.keep_alive()
            wanted = self._extra_connections() if self._connections else 1
            added: list[_Connection] = []
            while len(added) < wanted and (slot := self._slots.acquire()):
                added.append(_Connection(slot))
            self._connections += added
            if len(added) < wanted:
                self._slots.ask(for_first=not self._connections)
            for connection in added:
                if self._claim(connection):
                    in_background(partial(self._serve, connection))

    def _extra_connections(self) -> int:
        file = self.file
        if not (file and self._first_answer and file.remote.splits and file.remote.size):
            return 0
        if not (file.remote.has_validator or self._options.checksums):
            return 0  # Nothing would show that two ranges came from different versions.
        missing = file.remote.size - file.done
        answered_at, done_before = self._first_answer
        elapsed = time.monotonic() - answered_at
        is_worth_it = is_worth_splitting(missing, file.done - done_before, elapsed)
        if not is_worth_it or self._slots.is_wanted():
            return 0
        return min(self._most, missing // (MIB // 2)) - len(self._connections)

    def _claim(self, connection: _Connection) -> bool:
        """Give the connection its next bytes, or retire it."""
        file = self.file
        connection.claim = None
        if file is None or file.remote.size is None:
            connection.claim = ClaimedRange(0, None, streaming=True)
        else:
            connection.claim = next_claim(
                file.remote.size,
                file.written,
                self._claims(),
                self._most,
                connection.largest_piece,
            )
        if connection.claim is None:
            self._retire(connection)
            return False
        connection.alone = True
        if len(self._connections) > 1:
            for each in self._connections:
                each.alone = False
        return True

    def _claims(self) -> list[ClaimedRange]:
        return [connection.claim for connection in self._connections if connection.claim]

    def _retire(self, connection: _Connection) -> None:
        if connection in self._connections:
            self._connections.remove(connection)
            connection.slot.release()

    def _serve(self, connection: _Connection) -> None:
        try:
            while self._fetch_claim(connection):
                with self._lock:
                    is_spare = len(self._connections) > 1 and self._slots.is_wanted()
                    if self._over.is_set() or is_spare or not self._claim(connection):
                        break
        except BaseException as error:
            self._error = self._error or error
        finally:
            with self._lock:
                self._retire(connection)
            self._ended.put(connection)

    def _fetch_claim(self, connection: _Connection) -> bool:
        """False when this connection should close and leave its bytes to the others."""
        furthest, started = self._furthest, time.monotonic()
        connection.received = 0
        try:
            if not self._fetch(connection):
                self._most = 1
                return False
        except (NetworkError, HttpError, NotTheFile) as error:
            moved = connection.received and (not connection.alone or self._furthest > furthest)
            if not moved:
                self._back_off(connection, error)
                return False
        connection.largest_piece = int(
            connection.received / (time.monotonic() - started) * _PIECE_S
        )
        return True

    def _back_off(self, connection: _Connection, error: JobError) -> None:
        """Take a refusal as one connection too many, if there are others; else it is final."""
        is_busy = isinstance(error, HttpError) and error.status in (429, 503)
        with self._lock:
            self._retire(connection)
            others = self._slots.in_use() if is_busy else 0
            if others:
                self._slots.lower(others)
            if not connection.alone:
                self._most = max(min(self._most, len(self._connections)), 1)
            elif not others or (isinstance(error, Snooze) and error.delay_s):
                self._error = error

    def _fetch(self, connection: _Connection) -> bool:
        claim, file = connection.claim, self.file
        assert claim is not None
        known = file.remote if file and file.remote.size is not None else None
        if known and self.is_taking_over and self._options.checksums:
            known = replace(known, etag=None, modified=None)  # Each mirror has its own.
        # With no validator, only the bytes themselves can show a change: the first and the last.
        must_compare = (
            known and (self.is_taking_over or not known.has_validator) and claim.streaming
        )
        overlap = min(claim.position, OVERLAP) if must_compare else 0
        if file and 0 < overlap < claim.position and file.remote.splits and not self.is_taking_over:
            with self._source.open(0, overlap, known) as head:
                if head.is_range:
                    compare(head, overlap, file)
        with self._source.open(claim.position - overlap, claim.end, known) as answer:
            with self._lock:
                if self._over.is_set():
                    raise Interrupted
                connection.response = answer.response
                if known and not self._fits(known, answer, connection):
                    return False
                if not (file and known and answer.is_range):
                    file = self._start_over(answer)
                    claim.position, claim.streaming, overlap = 0, True, 0
                claim.end, claim.answered = answer.end, True
            if overlap:
                compare(answer, overlap, file)
            if self._first_answer is None:
                self._begin(file, answer.remote)
            self._receive(connection, claim, answer.response, file)
        return True

    def _fits(self, known: Remote, answer: Answer, connection: _Connection) -> bool:
        """False for a whole file where other connections are already fetching its ranges."""
        if self.file and self.file.folder == self._folder:
            refuse_notice(known, answer)
        if not is_same_version(known, answer.remote) and (answer.is_range or not connection.alone):
            raise RemoteChanged
        return answer.is_range or connection.alone

    def _start_over(self, answer: Answer) -> PartialFile:
        if self.file:
            self.file.close()
            answer.remote.splits &= self.is_taking_over
        self.file = PartialFile.create(self._folder, answer.remote, self._options.spool)
        self.is_taking_over = False
        return self.file

    def _begin(self, file: PartialFile, found: Remote) -> None:
        size, expected = file.remote.size, self._expected_size(file)
        # A small file of the wrong size is fetched anyway, since it may be an error page.
        if size is not None and expected not in (None, size) and size > MIB:
            raise size_mismatch(size, expected)
        if self._options.on_answer:
            self._options.on_answer(found)
        if size is not None:
            self._watcher.progress(file.done, size)
            self._watcher.reserve(file.path.parent, size - file.done)
        with self._lock:
            if self._over.is_set():
                raise Interrupted
            if self.is_taking_over:
                file.continue_as(found, self._folder)
                self.is_taking_over = False
            file.hashes = self._options.new_hashes(file.remote)
            self._first_answer = (time.monotonic(), file.done)
            self._furthest = file.done

    def _receive(
        self, connection: _Connection, claim: ClaimedRange, response: Response, file: PartialFile
    ) -> None:
        rate, size, started = self._options.rate, file.remote.size, time.monotonic()
        reserved = 0
        while True:
            room = self._block_size()
            if size is not None:
                with self._lock:
                    room = min(room, room_ahead(claim, size, file.written, self._claims()))
            elif claim.position + room > reserved:
                step = min(max(claim.position // 8, 2 * MIB), 256 * MIB)
                self._watcher.reserve(self._folder, step)
                reserved = claim.position + step
            if room == 0:
                if response.length is None and claim.position == claim.end:
                    with suppress(NetworkError):
                        response.read(1)  # The last chunk, without which the connection closes.
                return
            received, elapsed = connection.received, time.monotonic() - started
            if not claim.streaming and elapsed > _PIECE_S and self._slots.is_wanted():
                return  # The piece is slower than planned, and another download is waiting.
            is_fast = received > MIB and received > elapsed * _FAST_BYTES_PER_S
            data = response.read(room, fill=is_fast)
            if not data:
                if size is not None:
                    raise NetworkError("NETWORK", "The server sent less than it announced")
                with self._lock:
                    if not self._over.is_set():  # Our own interruption also reads as the end.
                        file.remote.size = claim.position
                return
            self._watcher.check()
            # Before the write, or the last block would complete the file without its wait.
            throttle(self._watcher, len(data))
            if rate and self._over.wait(rate.spend(len(data))):
                return
            file.write(claim.position, data)
            claim.position += len(data)
            connection.received += len(data)
            self._furthest = max(self._furthest, file.done)
            expected = self._expected_size(file)
            if size is None and expected is not None and claim.position > max(expected, MIB):
                raise size_mismatch(claim.position, expected)

    def _expected_size(self, file: PartialFile) -> int | None:
        """An encoded file's size says nothing until it has been decoded."""
        return None if file.remote.encoding else self._options.size

    def _block_size(self) -> int:
        """A tenth of a second's worth under a limit, so that the flow is even."""
        rates = filter(None, (self._options.rate, machine_rate(self._watcher)))
        return max(min([MIB, *(rate.bytes_per_second // 10 for rate in rates)]), 1)


def size_mismatch(found: int, expected: int | None) -> RetryableError:
    return RetryableError("SIZE_MISMATCH", f"Expected {expected} bytes, but there are {found}")


def compare(answer: Answer, size: int, file: PartialFile) -> None:
    found = answer.response.read(size, fill=True)
    if len(found) < size:
        raise NetworkError("NETWORK", "The server sent less than it announced")
    if found != file.read(answer.start, size):
        raise RemoteChanged
