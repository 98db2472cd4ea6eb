"""What a saved file says about itself."""

import re
from contextlib import suppress
from dataclasses import dataclass

from app.core.textfiles import decode

_TAG_ENCODINGS = ("cp1252", "cp1251", "cp932", "gb18030")


@dataclass(frozen=True)
class Chapter:
    title: str
    start_s: float
    end_s: float


@dataclass(frozen=True)
class Tags:
    title: str | None = None
    artist: str | None = None
    date: str | None = None  # YYYY-MM-DD
    description: str | None = None
    source: str | None = None
    chapters: tuple[Chapter, ...] = ()
    show: str | None = None
    number: int | None = None
    is_episode: bool = False  # It is for a library, whose player sorts by these tags.

    @property
    def are_worth_writing(self) -> bool:
        """Whether they are worth rewriting a file that is fine as it came."""
        return bool(self.date or self.description or self.chapters or self.is_episode)

    def by_ffmpeg_name(self) -> dict[str, str]:
        named = {
            "title": self.title,
            "artist": self.artist,
            "date": self.date,
            "description": self.description,
            "comment": self.source,
            "album": self.show,
            "track": str(self.number) if self.number else None,
        }
        return {name: storable(text) for name, text in named.items() if text}


def storable(text: str) -> str:
    """FFmpeg takes C strings in UTF-8. An old file's own tags come with their bytes escaped."""
    if re.search("[\udc80-\udcff]", text):
        with suppress(UnicodeError):
            text = decode(text.encode(errors="surrogateescape"), _TAG_ENCODINGS, "replace")
    return text.replace("\0", "").encode(errors="replace").decode()
