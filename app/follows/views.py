"""Follows as the CLI, the API and Python callers see them."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.core.bulk import among
from app.follows.models import Follow, Follower, UnfinishedJob
from app.follows.records import check_key, name_of
from app.follows.seen import HAS_LIVE_JOB
from app.jobs.models import Job
from app.jobs.views.documents import ErrorView, View


class FollowView(View):
    id: str
    url: str
    name: str
    type: str | None  # None until a check has found out.
    folder: str | None
    trusted: bool
    options: dict[str, Any]  # Without the secret ones.
    priority: int
    every_s: float
    from_now: bool
    paused: bool
    followers: int
    check_job_id: str | None  # Set while a check waits or runs.
    last_check_at: datetime | None
    next_check_at: datetime | None  # None once it has ended.
    last_news_at: datetime | None
    last_error: ErrorView | None  # Of the last check.
    failures: int  # Checks in a row.
    failed_items: int
    ended: str | None
    created_at: datetime


FollowRef = FollowView | str  # An id, the start of one, or a URL.


def describe(session: Session, follows: Sequence[Follow]) -> list[FollowView]:
    ids = [follow.id for follow in follows]
    counted = select(Follower.follow_id, func.count()).where(among(Follower.follow_id, ids))
    followers = Counter(dict(session.execute(counted.group_by(Follower.follow_id)).all()))
    unfinished = (
        select(UnfinishedJob.follow_id, func.count(UnfinishedJob.key.distinct()))
        .where(among(UnfinishedJob.follow_id, ids), ~HAS_LIVE_JOB)
        .group_by(UnfinishedJob.follow_id)
    )
    failed = Counter(dict(session.execute(unfinished).all()))
    is_live_check = among(Job.dedupe_key, map(check_key, ids)), Job.finished_at.is_(None)
    checks = dict(session.execute(select(Job.dedupe_key, Job.id).where(*is_live_check)).all())
    return [_view(f, followers[f.id], failed[f.id], checks.get(check_key(f.id))) for f in follows]


def _view(follow: Follow, followers: int, failed_items: int, check: str | None) -> FollowView:
    error = {"code": follow.error_code, "message": follow.error_message}
    derived = {
        "name": name_of(follow),
        "folder": follow.folder or None,
        "followers": followers,
        "check_job_id": check,
        "last_check_at": follow.checked_at,
        "last_news_at": follow.news_at,
        "last_error": error if follow.error_code else None,
        "failed_items": failed_items,
    }
    copied = {name: getattr(follow, name) for name in FollowView.model_fields.keys() - derived}
    return FollowView.model_validate(copied | derived)
