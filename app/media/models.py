"""The media lane's detail table."""

from typing import Any

from sqlalchemy.orm import Mapped, mapped_column

from app.core.db import Base
from app.jobs.models import job_reference


class MediaDetail(Base):
    __tablename__ = "media_requests"

    job_id: Mapped[str] = mapped_column(job_reference(), primary_key=True)
    overwrite: Mapped[bool]
    max_height: Mapped[int | None]
    # The dedupe key of the post that was saved. A short link shows it only once followed.
    saved_key: Mapped[str | None] = mapped_column(index=True)
    options: Mapped[dict[str, Any] | None]  # The rest of its `Choices`.
    listed: Mapped[dict[str, Any] | None]  # A `Listed`, if a playlist named it.

    @property
    def chosen(self) -> dict[str, Any]:
        return {**(self.options or {}), "overwrite": self.overwrite, "max_height": self.max_height}
