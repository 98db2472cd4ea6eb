"""Fics that wait for a mod, and what mods have approved or dismissed."""

from collections.abc import Sequence

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from app.fics.details import Fic, MemberInput
from app.fics.models import Approval, Dismissal, MemberRequest, Rec, Review
from app.fics.recs import library, outbox
from app.fics.recs.outbox import ToCard, ToMods
from app.fics.recs.servers import settings_of
from app.fics.recs.ship_rule import Objection
from app.jobs.limits.pacing import insert_if_absent


def find(session: Session, server_id: int, key: str) -> Review | None:
    return session.scalar(select(Review).where(Review.server_id == server_id, Review.key == key))


def waiting_for(session: Session, review: Review) -> Sequence[MemberRequest]:
    waiting = select(MemberRequest).where(MemberRequest.review_id == review.id)
    return session.scalars(waiting.order_by(MemberRequest.id)).all()


def objections(
    session: Session, server_id: int, fic: Fic, member_tags: Sequence[str] = ()
) -> list[Objection]:
    """How the fic breaks the server's ship rule, except in ways that a mod has approved."""
    rule = settings_of(session, server_id).ship_rule
    if not (found := rule.objections(fic, member_tags) if rule else []):
        return []
    whole = fic.link.key
    approvals = select(Approval.key, Approval.subject).where(
        Approval.server_id == server_id, Approval.key.in_({whole, *(one.key for one in found)})
    )
    seen = set(map(tuple, session.execute(approvals)))
    return [one for one in found if not seen & {(one.key, one.subject), (whole, one.subject)}]


def begin(
    session: Session,
    first: MemberRequest,
    fic: Fic,
    found: Sequence[Objection],
) -> Review:
    key, reasons = fic.link.key, dict[str, str]()
    for one in found:
        reasons.setdefault(
            one.subject, f"{one.reason}, in “{one.where}”" if one.where else one.reason
        )
    review = Review(
        server_id=first.server_id,
        key=key,
        fetched=fic,
        reason="; ".join(reasons.values()),
        objections=[[whose, one.subject] for one in found for whose in {key, one.key}],
        entry=first.entry,
        submitter_id=first.user_id,
    )
    session.add(review)
    session.flush()
    outbox.post(session, ToMods(review_id=review.id, channel_id=first.channel_id))
    return review


def as_rec(review: Review) -> Rec:
    """The fic with the submitter's note, as it would be listed."""
    rec, entry = library.unsaved(review.fetched), review.entry
    note = {"text": entry.note or "", "tags": entry.tags or [], "details": entry.manual.given()}
    rec.notes.append(library.new_note(review.submitter_id, "the submitter", **note))
    return rec


def dismiss(session: Session, review: Review, reason: str) -> None:
    tags = _judged_tags(review.fetched, review.entry)
    session.merge(Dismissal(server_id=review.server_id, key=review.key, tags=tags, reason=reason))


def dismissal_of(session: Session, request: MemberRequest, fic: Fic) -> Dismissal | None:
    """A mod's own request is reviewed again, which is how a dismissal is undone."""
    found = session.get(Dismissal, (request.server_id, fic.link.key))
    stands = found and found.tags == _judged_tags(fic, request.entry)
    return found if stands and not request.entry.by_mod else None


def _judged_tags(fic: Fic, entry: MemberInput) -> list[str]:
    return sorted(fic.flattened().tags if fic.id else entry.tags or ())


def withdraw(session: Session, review: Review) -> Sequence[MemberRequest]:
    """End it with no verdict, and take its card out of the modmail."""
    if review.channel_id and review.message_id:
        outbox.post(session, ToCard(channel_id=review.channel_id, message_id=review.message_id))
    return end(session, review)


def end(
    session: Session, review: Review, approved_by: int | None = None
) -> Sequence[MemberRequest]:
    """Returns the requests that waited for it."""
    for key, subject in review.objections if approved_by else ():
        seen = {"server_id": review.server_id, "key": key, "subject": subject}
        insert_if_absent(session, Approval, **seen, mod_id=approved_by)
    if approved_by:
        session.execute(delete(Dismissal).filter_by(server_id=review.server_id, key=review.key))
    requests = waiting_for(session, review)
    for request in requests:
        request.review_id = None
    session.flush()
    session.delete(review)
    session.flush()
    return requests
