"""`--layout tv`: the folders, names and NFO files that Jellyfin and Kodi read."""

from datetime import date
from itertools import count
from pathlib import Path
from xml.etree import ElementTree

from app.core.db import Database
from app.core.templates import fill
from app.follows.opml import xml_document
from app.jobs.batch import dedupe_key
from app.media.naming import Names, claim

_SEASONS = range(1928, 2501)  # Jellyfin takes other numbers for a resolution or an episode.
# Jellyfin takes a folder with one of these names for a show's extras.
_EXTRAS = {
    *("behind the scenes", "clips", "deleted scenes", "extras", "featurettes", "interviews"),
    *("other", "samples", "scenes", "shorts", "specials", "trailers"),
}


class Episode:
    def __init__(self, db: Database, names: Names, video_id: str, aired: date) -> None:
        """It claims its number: its place on that day in its listing, or the next that is free."""
        self._names, self._id, self._aired = names, video_id, aired
        self._season = min(max(aired.year, _SEASONS[0]), _SEASONS[-1])
        folder = _show_folder(names.show)
        places = (f"{place:02}" for place in count(names.listed.description.number_in_day or 1))
        place = claim(db, ("episode", str(folder).casefold(), aired), video_id, places)
        self._number = f"{aired:%m%d}{place}"
        # It ends in the id, since Jellyfin takes a name that ends in -trailer for an extra.
        template = f"Season {self._season}/s{self._season}e{self._number} - {{title}} [{{id}}]"
        self.stem = folder / fill(template, {"title": names.title, "id": video_id[:32]})

    def nfo(self, plot: str | None) -> bytes:
        return _nfo(
            "episodedetails",
            title=self._names.title,
            showtitle=self._names.show,
            uniqueid=self._id,
            plot=plot,
            aired=self._aired.isoformat(),
            season=str(self._season),
            episode=str(int(self._number)),
        )


def _show_folder(show: str) -> Path:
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
