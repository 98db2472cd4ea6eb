"""Declares the lane."""

from app.follows.lane import check_kind
from app.jobs.lane import ConfigKey, FollowEntry, KindEntry, Lane, QueueEntry

KIND = "fic"
CHECK_KIND = "fic_check"
FOLLOW_TYPE = "fic"
QUEUE = "ao3"
AO3_GATE = "ao3"

# Members' requests have the default, 0.
LINK_CARD_PRIORITY = -5
CHECK_PRIORITY = -8  # Above imports, which would otherwise delay checks for days.
IMPORT_PRIORITY = -10
STALE_PRIORITY = -100

_MONTH_MS = 30 * 86_400_000

QUEUE_CHANNEL = ConfigKey(
    "fic_queue_channel", meaning="A queue channel's id, for its server until an admin sets one."
)
INSTANT_MS = ConfigKey(
    "instant_queue_suppress_threshold_ms",
    3000,
    _MONTH_MS,
    meaning="A rec that is fetched sooner brings no ping. A server can set its own.",
)
COOLDOWN_MS = ConfigKey(
    "ao3_queue_cooldown_ms", 60_000, _MONTH_MS, meaning="The first cooldown of an AO3 outage."
)

FICS = Lane(
    "fics",
    queues=(
        QueueEntry(QUEUE, "AO3", lambda settings: settings.ao3_min_request_interval_ms / 1000),
    ),
    kinds=(
        KindEntry(KIND, QUEUE, "app.fics.sites.fetch:run", "app.fics.kind:FicKind"),
        check_kind(CHECK_KIND, QUEUE),
    ),
    requests={"fics": "app.fics.request:FicRequest"},
    matcher="app.fics.links:match",
    config=(QUEUE_CHANNEL, INSTANT_MS, COOLDOWN_MS),
    follows=(
        FollowEntry(
            FOLLOW_TYPE,
            CHECK_KIND,
            "app.fics.following.check:read",
            rules="app.fics.following.source:FicSource",
        ),
    ),
)
