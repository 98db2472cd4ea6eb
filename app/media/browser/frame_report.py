"""What the browser reports of one frame. The page could tamper with it, so it is validated."""

from pydantic import BaseModel


class Place(BaseModel):
    area: float  # In square pixels; 0 when hidden.
    advert: bool
    aside: bool  # Among suggestions or replies.

    @property
    def is_own(self) -> bool:
        return not (self.advert or self.aside)

    def put_within(self, holder: "Place | None") -> None:
        if holder:
            self.area = min(self.area, holder.area)
            self.advert |= holder.advert
            self.aside |= holder.aside


class SourceTag(BaseModel):
    url: str
    type: str
    height: int | None = None


class TrackTag(BaseModel):
    url: str
    language: str


class Embed(Place):
    """A frame, by the address that it has or is waiting to be given."""

    url: str
    may_play: bool  # It is allowed what only a player needs.


class Element(Place):
    """A video element."""

    id: int
    sources: list[SourceTag]
    tracks: list[TrackTag]
    playing: str | None  # The source that it has loaded.
    fed_bytes: int | None  # What a script gave it through a blob: URL.
    poster: str | None
    duration_s: float | None
    endless: bool
    controls: bool
    muted: bool
    loop: bool
    has_audio: bool
    ended: list[str]  # Sources that it has played to their end.
    stuck: bool
    resists: bool  # Its player undoes a higher playback rate, as during an advert.
    drm: bool
    camera: bool
    post: int | None  # Which of the frame's articles with a video it is in.

    @property
    def is_decoration(self) -> bool:
        return self.muted and self.loop and not self.controls


class Declared(BaseModel):
    """From Open Graph, Twitter card and JSON-LD markup."""

    files: list[str] = []
    player: str | None = None
    title: str | None = None
    author: str | None = None
    image: str | None = None
    date: str | None = None
    description: str | None = None
    length: str = ""  # In seconds, or as in PT1M30S.


class FrameReport(BaseModel):
    id: str  # Of the document, so new after each navigation.
    url: str
    subject: str  # Changes when a player moves on to another post without a navigation.
    ready: bool
    videos: list[Element]
    embeds: list[Embed]
    measuring: bool
    next_timer_s: float | None
    counting_down: bool
    asked_for_drm: bool
    declared: Declared
    documents: list[str]  # Inline JSON that no earlier look has reported.


class PageText(BaseModel):
    """What may explain a page with no video."""

    text: str = ""
    password: bool = False
    challenge: bool = False
