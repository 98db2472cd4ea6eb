"""Declares the job that checks a follow, and feeds, which belong to no other lane."""

from app.jobs.lane import FollowEntry, KindEntry, Lane

# Also the first check of any address that does not say what it is.
CHECK = "check"


def check_kind(name: str, queue: str) -> KindEntry:
    """For a lane whose checks must run on its own queue."""
    return KindEntry(name, queue, "app.follows.job:run", "app.follows.kind:CheckKind")


FOLLOWS = Lane(
    "follows",
    queues=(),
    kinds=(KindEntry(CHECK, "downloads", "app.follows.job:run", "app.follows.kind:PlainCheck"),),
    follows=(
        FollowEntry(
            "feed",
            CHECK,
            "app.follows.feed_items:read",
            "app.follows.feed_items:recognise",
            "app.follows.source:EpisodeSource",
            requests=("media", "downloads"),
        ),
    ),
    after_jobs="app.follows.retention:clean_up",
)
