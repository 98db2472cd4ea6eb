"""Every error that Tugline raises on purpose. A message is shown to the user as it is."""

import errno
import re
from collections.abc import Iterable

DISK_FULL_DELAY_S = 10.0


class TuglineError(Exception):
    exit_status = 1

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message


class InputError(TuglineError):
    """The request itself is wrong, so nothing was queued or changed."""

    exit_status = 2

    def __init__(self, message: str, code: str = "BAD_INPUT") -> None:
        super().__init__(code, message)


class NotFoundError(InputError):
    def __init__(self, message: str) -> None:
        super().__init__(message, "NOT_FOUND")


class ConflictError(InputError):
    """The request does not fit the job's present status."""

    def __init__(self, message: str) -> None:
        super().__init__(message, "CONFLICT")


class JobError(TuglineError):
    """Raised by a job's body. The subclass decides what happens to the job."""

    to_back = False

    def __init__(self, code: str, message: str, *, to_back: bool = False) -> None:
        """With `to_back`, the job goes to the back of its queue before it runs again."""
        super().__init__(code, message)
        self.to_back = to_back


class PermanentError(JobError):
    """Trying again cannot help: the job fails at once."""


class RetryableError(JobError):
    """Uses an attempt; the job runs again after the retry delay if it has one left."""


class Snooze(JobError):
    """Not the job's fault: it waits and keeps its attempt. No delay means the retry delay.

    Snoozes in a row wait longer and longer, and after about a day of them the job fails.
    """

    def __init__(
        self, code: str, message: str, delay_s: float | None = None, *, to_back: bool = False
    ) -> None:
        super().__init__(code, message, to_back=to_back)
        self.delay_s = delay_s


class HostBusy(Snooze):
    """A snooze that holds or slows the job's host, on every machine.

    A delay of 0 is a clear refusal that names no time, such as a bare 429. No delay is a plain
    503, which uses an attempt unless the host is serving other jobs.
    """


class FolderUnavailable(Snooze):
    """The job's folder is out of this worker's reach. Such snoozes are never counted."""


class Interrupted(BaseException):
    """The worker no longer holds the job. Not an `Exception`, so no fallback swallows it."""


def from_os_error(error: OSError) -> JobError:
    """Classify a failure of the local file system."""
    path = error.filename2 or error.filename
    where = f" at {path}" if path else ""
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return Snooze("DISK_FULL", f"The disk is full{where}", DISK_FULL_DELAY_S)
    message = f"{error.strerror or error}{where}"
    if error.errno in (errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOTDIR, errno.EEXIST):
        return PermanentError("NOT_WRITABLE", message)
    if error.errno in (errno.ENAMETOOLONG, errno.EFBIG):
        return PermanentError("FILE_SYSTEM_LIMIT", message)
    return RetryableError("FILE_ERROR", message)


def place_and_rule(location: Iterable[int | str], message: str) -> str:
    """Word a pydantic error as `assets[0].id: Field required`. It leaves out the value."""
    steps = [step for step in location if step != "ManifestUrl"]  # That is a type, and no key.
    place = "".join(f"[{s}]" if isinstance(s, int) else f".{s[:80]}" for s in steps).lstrip(".")
    rule = re.sub(
        r"a valid dictionary or .*", "a JSON object", message.removeprefix("Value error, ")
    )
    return f"{place or 'top level'}: {rule}"
