"""Offers an archive to each engine in turn, with each password, until one of them reads it."""

from collections.abc import Collection
from pkgutil import resolve_name
from typing import NamedTuple

from app.archives.engine import ANY_SEVEN_ZIP, FULL_SEVEN_ZIP, LIBARCHIVE, EngineReport, Unpacking
from app.archives.failures import BadPassword, Declined, Malformed
from app.archives.formats import OTHER_STREAMS, OWN_STREAMS, Format
from app.archives.request import ExtractRequest
from app.core.errors import PermanentError


class Engine(NamedTuple):
    name: str
    # Takes an `Unpacking`, and adds and verifies every entry, or raises one of `failures`.
    # It is imported on first use, since most extractions need only one.
    function: str
    formats: Collection[Format]


ENGINES = (
    Engine("7-Zip", "seven_zip:unpack", (Format.SEVEN_ZIP, Format.RAR)),
    Engine("7-Zip", "zip:unpack_with_seven_zip", (Format.ZIP,)),
    Engine("standard library", "zip:unpack", (Format.ZIP,)),
    Engine("standard library", "tar:unpack", (Format.TAR, *OWN_STREAMS)),
    Engine("standard library", "split_file:unpack", (Format.PIECES,)),
    Engine("py7zr", "py7zr:unpack", (Format.SEVEN_ZIP,)),
    Engine("libarchive", "libarchive:unpack_rar", (Format.RAR,)),
    Engine("libarchive", "tar:unpack", OTHER_STREAMS),
    # These get the archives that the engines above decline or find malformed.
    Engine(
        "libarchive", "libarchive:unpack", set(Format) - {Format.RAR, Format.ARJ, Format.PIECES}
    ),
    Engine(
        "7-Zip", "seven_zip:unpack", (Format.ZIP, Format.TAR, Format.CAB, Format.LZH, Format.ARJ)
    ),
    Engine("7-Zip", "seven_zip:unpack_stream", (Format.XZ, Format.LZMA, Format.COMPRESS)),
)


def describe_engines(seven_zip: str | None) -> list[EngineReport]:
    """An available engine may have a remedy too, for what it cannot read."""
    modules = ("seven_zip", "tar", "py7zr", "libarchive")
    return [resolve_name(f"{__name__}.{module}:describe")(seven_zip) for module in modules]


class StartOver(Exception):
    """An attempt failed after it had written files, so the destination must be emptied."""


class Attempts:
    """The engines and passwords tried on one archive, remembered across a `StartOver`."""

    def __init__(self, request: ExtractRequest) -> None:
        # Spaces around a password were usually added by an editor.
        spellings = (
            each for password in request.passwords for each in (password, password.strip())
        )
        self._passwords = list(dict.fromkeys(filter(None, spellings)))
        self._wrong: list[BadPassword] = []
        self._refusals: dict[int, Declined | Malformed] = {}  # By index in `ENGINES`.

    @property
    def password(self) -> str | None:
        return self._passwords[len(self._wrong)] if self._passwords else None

    def run(self, job: Unpacking) -> str:
        """Return the name of the engine that read the archive."""
        for index, engine in enumerate(ENGINES):
            while job.format in engine.formats and index not in self._refusals:
                entries_before, job.password = job.budget.entries, self.password
                try:
                    resolve_name(f"{__name__}.{engine.function}")(job)
                except (Declined, Malformed) as refusal:
                    self._refusals[index] = refusal
                except BadPassword as failure:
                    self._wrong.append(failure)
                    if len(self._wrong) >= len(self._passwords):
                        raise self._password_error(job.name) from None
                else:
                    return engine.name
                if job.budget.entries > entries_before:
                    raise StartOver
        raise self._unreadable_error(job)

    def _password_error(self, name: str) -> PermanentError:
        if not self._passwords:
            return PermanentError("PASSWORD_REQUIRED", f"{name} is encrypted; give its password")
        is_one = len({password.strip() for password in self._passwords}) == 1
        problem = f"{'The' if is_one else 'Every'} password for {name} is wrong"
        doubt = "" if all(w.certain for w in self._wrong) else ", or else the archive is damaged"
        return PermanentError("WRONG_PASSWORD", problem + doubt)

    def _unreadable_error(self, job: Unpacking) -> Exception:
        refusals = list(self._refusals.values())
        if fault := next((each for each in refusals if isinstance(each, Malformed)), None):
            return fault
        needs = list(filter(None, map(str, refusals)))
        has_seven_zip = any(
            str(refusal) and ENGINES[index].name == "7-Zip"
            for index, refusal in self._refusals.items()
        )
        if job.format is Format.RAR:
            remedy = FULL_SEVEN_ZIP if needs else f"{LIBARCHIVE}, or {FULL_SEVEN_ZIP}"
        elif job.format in (Format.SEVEN_ZIP, Format.ZIP, Format.ARJ, Format.LZMA):
            remedy = FULL_SEVEN_ZIP if has_seven_zip else ANY_SEVEN_ZIP
        else:
            remedy = LIBARCHIVE
        need = needs[0] if needs else f"the {job.format.name} format"
        message = f"{job.volumes[0].name} uses {need}, which nothing here can read; {remedy}"
        return PermanentError("UNSUPPORTED_FORMAT", message)
