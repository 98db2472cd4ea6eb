"""`--layout tv`: the folders, names and NFO files that Jellyfin and Kodi read."""

from dataclasses import dataclass
from datetime import date
from itertools import count
from pathlib import Path
from xml.etree import ElementTree

from app.core.db import Database
from app.core.templates import fill
from app.follows.opml import xml_document
from app.jobs.batch import dedupe_key
from app.media.claims import claim

_SEASONS = range(1928, 2501)  # Jellyfin takes other numbers for a resolution or an episode.
# Jellyfin takes a folder with one of these names for a show's extras.
_EXTRAS = {
    *("behind the scenes", "clips", "deleted scenes", "extras", "featurettes", "interviews"),
    *("other", "samples", "scenes", "shorts", "specials", "trailers"),
}


@dataclass(frozen=True)
class Episode:
    show: str
    aired: date
    number_in_day: str
    id: str
    title: str
    plot: str | None

    @property
    def season(self) -> int:
        return min(max(self.aired.year, _SEASONS[0]), _SEASONS[-1])

    @property
    def number(self) -> str:
        return f"{self.aired:%m%d}{self.number_in_day}"

    @property
    def stem(self) -> Path:
        """It ends in the id, since Jellyfin takes a name that ends in -trailer for an extra."""
        template = f"Season {self.season}/s{self.season}e{self.number} - {{title}} [{{id}}]"
        return show_folder(self.show) / fill(template, {"title": self.title, "id": self.id[:32]})

    def nfo(self) -> bytes:
        return _nfo(
            "episodedetails",
            title=self.title,
            showtitle=self.show,
            uniqueid=self.id,
            plot=self.plot,
            aired=self.aired.isoformat(),
            season=str(self.season),
            episode=str(int(self.number)),
        )


def number_in_day(db: Database, show: str, aired: date, video: str, wanted: int | None) -> str:
    """`wanted` is its place on that day by its listing. No two videos get one number."""
    numbers = (f"{number:02}" for number in count(wanted or 1))
    return claim(db, ("episode", str(show_folder(show)).casefold(), aired), video, numbers)


def show_folder(show: str) -> Path:
    folder = fill("{playlist}", {"playlist": show})
    return Path(f"{folder} (show)") if folder.name.lower() in _EXTRAS else folder


def show_nfo(show: str, plot: str | None) -> bytes:
    return _nfo("tvshow", title=show, plot=plot, uniqueid=dedupe_key("show", show)[-16:])


def _nfo(root_tag: str, **fields: str | None) -> bytes:
    root = ElementTree.Element(root_tag)
    for tag, text in fields.items():
        attributes = {"type": "tugline", "default": "true"} if tag == "uniqueid" else {}
        ElementTree.SubElement(root, tag, attributes).text = text
    return xml_document(root).encode()
