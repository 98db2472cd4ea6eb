"""Declares the lane."""

from app.follows.lane import check_kind
from app.jobs.lane import FollowEntry, KindEntry, Lane, QueueEntry

VIDEOS = Lane(
    "videos",
    queues=(QueueEntry("media", "Videos"),),
    kinds=(
        KindEntry("media", "media", "app.media.job:run", "app.media.kind:MediaKind"),
        KindEntry("listing", "media", "app.media.job:run", "app.media.kind:ListingKind"),
        check_kind("listing_check", "media"),
    ),
    requests={"media": "app.media.request:MediaRequest"},
    matcher="app.media.find.sites:match",
    follows=(
        FollowEntry(
            "playlist",
            "listing_check",
            "app.media.following:read",
            "app.media.following:recognise",
            "app.media.kind:PlaylistSource",
            requests=("media",),
        ),
    ),
)
