"""Finds and runs the 7-Zip program. It only ever writes to a pipe, never to the disk."""

import fcntl
import os
import re
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from app.archives.engine import Unpacking
from app.archives.failures import (
    BadPassword,
    Damaged,
    Declined,
    Malformed,
    Truncated,
    VolumeMissing,
)
from app.archives.formats import Format
from app.archives.streams import BLOCK, ChunkReader
from app.core.errors import PermanentError, RetryableError

# What the volumes are linked as. 7-Zip gives this name to an entry that has none.
LINK_STEM = "tugline-input"

_PROGRAMS = ("7zz", "7z", "7za", "7zzs")
_EXIT_MEANINGS = {7: "rejected its command line", 8: "ran out of memory", 255: "was stopped"}
_DAMAGE = re.compile(
    r"(CRC Failed|Data Error|Headers Error|Unavailable data|Unconfirmed start|Is not archive"
    r"|Can ?not open (the )?file as).*"
)


def find_programs(setting: str | None) -> list[str]:
    if not setting:
        return [path for name in _PROGRAMS if (path := shutil.which(name))]
    if setting.lower() == "none":
        return []
    if path := shutil.which(os.path.expanduser(setting)):
        return [path]
    raise PermanentError(
        "UNSUPPORTED_FORMAT",
        f"TUGLINE_SEVEN_ZIP names {setting}, which is not a program; correct or unset it",
    )


class SevenZip:
    def __init__(self, program: str, job: Unpacking, volume_names: Sequence[str] | None = None):
        """7-Zip finds volumes by name in one folder, so they are linked into one.

        By default they are named as the numbered pieces of one file.
        """
        if volume_names is None:
            name = f"{LINK_STEM}.{'Z' if job.format is Format.COMPRESS else job.format.value}"
            numbered = [f"{name}.{number:03}" for number in range(1, len(job.volumes) + 1)]
            volume_names = numbered if len(numbered) > 1 else [name]
        # A split zip is opened by its last volume.
        main = -1 if volume_names[-1].endswith(".zip") else 0
        self._program = program
        self._password = job.password or ""
        if "\n" in self._password or "\r" in self._password:
            raise Declined("a password with a line break")
        self._folder = job.request.scratch / "7-zip"
        shutil.rmtree(self._folder, ignore_errors=True)
        self._folder.mkdir()
        try:
            for path, name in zip(job.archive_paths, volume_names, strict=True):
                (self._folder / name).symlink_to(path.absolute())
        except PermissionError:  # This file system has no links.
            if len(job.volumes) > 1:
                raise Declined("volumes that cannot be linked into one folder") from None
            self._archive = str(job.archive_paths[0].absolute())
        else:
            self._archive = str(self._folder.absolute() / volume_names[main])

    def excluding(self, names: Sequence[str]) -> list[str]:
        """The options that make `output` leave these entries out."""
        if not names:
            return []
        path = self._folder.absolute() / "excluded.txt"
        path.write_text("".join(f'"{name}"\n' for name in names), encoding="utf-8")
        return ["-scsUTF-8", f"-x@{path}"]

    @contextmanager
    def output(self, *arguments: str) -> Iterator[ChunkReader]:
        """The block must read all of the output; leaving it checks how 7-Zip ended."""
        log_path = self._folder / "errors.log"
        command = [self._program, *arguments, "-sccUTF-8", "-sns-", "-spd", "--", self._archive]
        with log_path.open("wb") as log:
            try:
                process = subprocess.Popen(
                    command,
                    bufsize=0,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=log,
                    env={**os.environ, "TZ": "UTC", "LC_ALL": "C.UTF-8"},
                )
            except OSError as error:
                message = f"{self._program} could not be started: {error.strerror}"
                raise RetryableError("EXTRACTOR_FAILED", message) from error
        with process:
            assert process.stdin
            assert process.stdout
            with suppress(BrokenPipeError), process.stdin:
                process.stdin.write(os.fsencode(self._password) + b"\n")
            pipe = process.stdout.fileno()
            with suppress(AttributeError, OSError):  # Linux only; it saves context switches.
                fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 4 * BLOCK)
            reader = ChunkReader(iter(lambda: os.read(pipe, BLOCK), b""))
            try:
                yield reader
                if reader.some():
                    raise Damaged("it holds more data than it declares")
            except Damaged:
                # 7-Zip skips what it cannot decode, and says why only when it exits.
                ended = _skip_to_end(reader)
                if not ended:
                    process.kill()
                status = process.wait()
                _raise_for(status if ended else 0, log_path.read_text(errors="replace"))
                raise
            except BaseException:
                process.kill()
                raise
            status, errors = process.wait(), log_path.read_text(errors="replace")
            # A bare listing does not say what is wrong. Extracting, which comes next, does.
            if not (arguments[0] == "l" and status == 2 and not errors.strip()):
                _raise_for(status, errors)


def _skip_to_end(reader: ChunkReader) -> bool:
    """False if there is too much left to wait for."""
    return any(not reader.some() for _ in range(64))


def _raise_for(status: int, errors: str) -> None:
    # Entry names follow " : " and must not be mistaken for 7-Zip's own words.
    words = re.sub(r"(?m)^(ERROR: [^/\n][^\n]*?) : .*", r"\1", errors)
    if "Missing volume" in words:
        raise VolumeMissing
    if "Wrong password" in words:
        raise BadPassword(certain="ERROR: Wrong password" in words)
    if "Unsupported Method" in words or "Unsupported feature" in words:
        raise Declined("a compression method that this 7-Zip lacks")
    if "Unexpected end" in words:
        raise Truncated
    if damage := _DAMAGE.search(errors):
        is_proven = damage[1] in ("CRC Failed", "Data Error", "Unavailable data")
        raise (Damaged if is_proven else Malformed)(f"7-Zip reports {damage[0][:200]!r}")
    # Status 1 is a warning. It passes, because the caller has counted every entry's bytes.
    if status not in (0, 1):
        meaning = f"was killed by signal {-status}" if status < 0 else "failed"
        said = " ".join(errors.split())[-200:]
        message = f"7-Zip {_EXIT_MEANINGS.get(status, meaning)} (status {status})"
        raise RetryableError("EXTRACTOR_FAILED", f"{message}: {said}" if said else message)
