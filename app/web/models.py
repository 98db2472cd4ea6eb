"""What the web process keeps in SQL, so that every web process agrees."""

from datetime import datetime

from sqlalchemy.orm import Mapped, mapped_column

from app.core.db import Base


class EndedSession(Base):
    """A cookie that was logged out. The row is needed until the cookie would have expired."""

    __tablename__ = "ended_sessions"

    signature: Mapped[str] = mapped_column(primary_key=True)
    expires_at: Mapped[datetime]
