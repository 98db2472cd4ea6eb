"""Keeps track of posted cards, so that text removed from a rec leaves them too."""

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from app.fics.models import Card, Rec
from app.fics.recs import outbox
from app.fics.recs.outbox import ToCard
from app.fics.recs.servers import lock_server


def remember(session: Session, shown: Rec, channel_id: int, message_id: int) -> None:
    """`shown` is the rec as it was read for the card, and may have changed since."""
    lock_server(session, shown.server_id)
    card = Card(message_id=message_id, channel_id=channel_id, rec_id=shown.id)
    revision = session.scalar(select(Rec.revision).where(Rec.id == shown.id))
    if revision is not None:
        session.merge(card)
    if revision != shown.revision:
        _post(session, card, shown)


def redraw(session: Session, rec: Rec) -> None:
    rec.revision += 1
    for card in session.scalars(select(Card).where(Card.rec_id == rec.id)).all():
        _post(session, card, rec)


def move(session: Session, old: Rec, new: Rec) -> None:
    session.execute(update(Card).where(Card.rec_id == old.id).values(rec_id=new.id))


def _post(session: Session, card: Card, rec: Rec) -> None:
    notice = ToCard(channel_id=card.channel_id, message_id=card.message_id, rec_id=rec.id)
    outbox.post(session, notice)
