"""Declares the lane."""

from app.follows.lane import CHECK
from app.jobs.lane import FollowEntry, KindEntry, Lane, QueueEntry

FILES = Lane(
    "files",
    queues=(QueueEntry("downloads", "Downloads"), QueueEntry("extracts", "Extracts")),
    kinds=(
        KindEntry(
            "download",
            "downloads",
            "app.files.download:run",
            "app.files.kinds:DownloadKind",
            batched=True,
        ),
        KindEntry(
            "folder", "downloads", "app.files.folders.job:run", "app.files.folders.kind:FolderKind"
        ),
        KindEntry("exec", "extracts", "app.jobs.command:run", "app.jobs.command:CommandKind"),
        KindEntry("extract", "extracts", "app.files.extract:run", "app.files.kinds:ExtractKind"),
        KindEntry(
            "install",
            "extracts",
            "app.files.releases.install:run",
            "app.files.releases.kind:InstallKind",
        ),
    ),
    requests={
        "downloads": "app.files.folders.request:GetRequest",
        "releases": "app.files.releases.request:ReleaseRequest",
        "release_url": "app.files.releases.request:ReleaseUrlRequest",
        "repair": "app.files.releases.request:RepairRequest",
        "rollback": "app.files.releases.request:RollbackRequest",
        "extraction": "app.files.request:LocalArchiveRequest",
    },
    matcher="app.files.matching:match",
    follows=(
        FollowEntry(
            "folder",
            CHECK,
            "app.files.folders.following:read",
            "app.files.folders.following:recognise",
            requests=("downloads",),
        ),
        FollowEntry(
            "file",
            CHECK,
            "app.files.following:read",
            "app.files.following:recognise",
            requests=("downloads",),
        ),
        FollowEntry(
            "manifest",
            CHECK,
            "app.files.releases.following:read",
            "app.files.releases.following:recognise",
            requests=("downloads",),
        ),
    ),
)
