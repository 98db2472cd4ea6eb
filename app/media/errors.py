"""Why a video cannot be had."""

from enum import Enum

from app.core.errors import JobError, PermanentError, RetryableError
from app.core.urls import without_query
from app.jobs.models import Job


class Reason(Enum):
    """Final answers: no fallback runs after one. The name is the job's error code."""

    PRIVATE = "The post is private"
    REMOVED = "The post was removed, or never existed"
    REGION_LOCKED = "The post is not available in this region"
    LOGIN_REQUIRED = (
        "The site asks for a login: give a signed-in browser's cookies, "
        "or save them with `tugline login`"
    )
    CHALLENGE = (
        "The site asks for proof that a person is there: pass its check in a browser, "
        "then give that browser's cookies"
    )
    DRM = "The video is protected by DRM"
    LIVE_STREAM = "This is a live stream; submit it again once it has ended"
    NO_VIDEO = "The page has no video"
    UNSUPPORTED_MEDIA = "The video is in a form that Tugline cannot save"


class Unavailable(PermanentError):
    def __init__(self, reason: Reason, detail: str | None = None) -> None:
        super().__init__(reason.name, f"{reason.value} ({detail})" if detail else reason.value)


class MembersOnly(Unavailable):
    """Unlike other login walls, this one does not show that a saved login has expired."""

    needs_membership = True

    def __init__(self, detail: str) -> None:
        super().__init__(Reason.LOGIN_REQUIRED)
        self.message = f"The video is for members only, so it needs a member's cookies ({detail})"


class NothingShown(Unavailable):
    """The browser saw no video at all, not even an advert."""

    def __init__(self) -> None:
        super().__init__(Reason.NO_VIDEO)


class BrokenMedia(PermanentError):
    """What arrived is not a whole video. Another way of fetching it may do better."""

    def __init__(self, fault: str) -> None:
        super().__init__("INVALID_MEDIA", f"The video is broken: {fault}")


class LinkExpired(PermanentError):
    def __init__(self, url: str) -> None:
        super().__init__("LINK_EXPIRED", f"The signed link to {without_query(url)} has expired")


class NoBrowser(PermanentError):
    def __init__(self, message: str) -> None:
        super().__init__("NO_BROWSER", message)


def is_final(error: JobError, job: Job) -> bool:
    """Whether raising it would fail the job, with no retry."""
    is_last_attempt = job.attempt >= job.max_attempts
    return isinstance(error, PermanentError) or (
        isinstance(error, RetryableError) and is_last_attempt
    )
