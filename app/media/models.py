"""The media lane's detail table."""

from typing import Any

from sqlalchemy.orm import Mapped, mapped_column

from app.core.db import Base
from app.jobs.models import job_reference


class MediaDetail(Base):
    __tablename__ = "media_requests"

    job_id: Mapped[str] = mapped_column(job_reference(), primary_key=True)
    options: Mapped[dict[str, Any] | None]  # Its `Choices`.
    listed: Mapped[dict[str, Any] | None]  # A `Listed`, if a playlist named it.
