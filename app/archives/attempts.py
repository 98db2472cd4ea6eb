"""Offers one archive to the engines, with each password, until one of them reads it."""

from app.archives.engine import ANY_SEVEN_ZIP, FULL_SEVEN_ZIP, LIBARCHIVE, Unpacking
from app.archives.engines import ENGINES
from app.archives.failures import (
    BadPassword,
    Declined,
    Malformed,
    Truncated,
    VolumeMissing,
)
from app.archives.formats import Format
from app.archives.request import ExtractRequest
from app.archives.volumes import missing_volume, set_name
from app.core.errors import JobError, PermanentError, RetryableError


class StartOver(Exception):
    """An attempt was given up after it had begun to write."""


class Attempts:
    """The engines and passwords tried on one archive, remembered across a `StartOver`."""

    def __init__(self, request: ExtractRequest) -> None:
        given = filter(None, (request.password, *request.passwords))
        # Spaces around a password were usually added by an editor.
        spellings = (each for password in given for each in (password, password.strip()))
        self._passwords = list(dict.fromkeys(filter(None, spellings)))
        self._wrong: list[BadPassword] = []
        self._refusals: dict[int, Declined | Malformed] = {}  # By index in ENGINES.

    @property
    def password(self) -> str | None:
        return self._passwords[len(self._wrong)] if self._passwords else None

    def run(self, job: Unpacking) -> str:
        """Returns the name of the engine that did it."""
        for place, engine in enumerate(ENGINES):
            while job.format in engine.formats and place not in self._refusals:
                entries_before, job.password = job.budget.entries, self.password
                try:
                    engine.unpack(job)
                except (Declined, Malformed) as refusal:
                    self._refusals[place] = refusal
                except BadPassword as failure:
                    self._wrong.append(failure)
                    if len(self._wrong) >= len(self._passwords):
                        raise self._password_error(job.name) from None
                else:
                    return engine.name
                if job.budget.entries > entries_before:
                    raise StartOver
        raise self._verdict(job)

    def _password_error(self, name: str) -> PermanentError:
        if not self._passwords:
            return PermanentError("PASSWORD_REQUIRED", f"{name} is encrypted; give its password")
        is_one = len({password.strip() for password in self._passwords}) == 1
        problem = f"{'The' if is_one else 'Every'} password for {name} is wrong"
        doubt = "" if all(w.certain for w in self._wrong) else ", or else the archive is damaged"
        return PermanentError("WRONG_PASSWORD", problem + doubt)

    def _verdict(self, job: Unpacking) -> Exception:
        refusals = list(self._refusals.values())
        if fault := next((each for each in refusals if isinstance(each, Malformed)), None):
            return fault
        needs = list(filter(None, map(str, refusals)))
        has_seven_zip = any(
            str(refusal) and ENGINES[place].name == "7-Zip"
            for place, refusal in self._refusals.items()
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


def explain(failure: Exception, names: list[str], sizes: list[int]) -> JobError:
    """For a `Damaged` or a `VolumeMissing`."""
    name = set_name(names)
    if isinstance(failure, VolumeMissing):
        return missing_volume(names, failure.position)
    problem = str(failure)
    if isinstance(failure, Truncated) and (name != names[0] or len(names) > 1):
        # Every piece but the last has the same size, so a full one is not the last.
        if len(set(sizes)) == 1:
            return missing_volume(names)
        short = next(index for index, size in enumerate(sizes) if size < max(sizes))
        problem = f"{names[short]} ends too early"
    return RetryableError("CORRUPT_ARCHIVE", f"{name} is damaged: {problem}")
