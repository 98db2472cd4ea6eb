"""Whether a pasted link is a file to download."""

import mimetypes
import re
from pathlib import PurePosixPath
from urllib.parse import unquote, urlsplit

from app.archives.volumes import archive_stem
from app.core.settings import Settings
from app.jobs.lane import Match

_PAGE_SUFFIX = re.compile(r"|\.([sx]?html?|php\d?|aspx?|ashx|jsp|cfm|cgi|pl|do|action|\d+)")
_WORDS = r"downloads?|dl|attachments?|(get)?files?|get|raw|(zip|tar)ball"
# The word must be a whole path segment, key or value, so /how-to-get-files does not match.
_SAYS_DOWNLOAD = re.compile(rf"[/?&=]({_WORDS})([-_]({_WORDS}|id))?($|[/?&=.])")
_ONLY_DOWNLOADS = re.compile(r"/(download|dl|attachment)(\.\w+)?\?|[?&](export|action)=download")
_TYPES = mimetypes.MimeTypes()  # Python's own table, which is the same on every machine.
_MORE_TYPES = re.compile(
    r"\.(epub|mobi|azw3|cb[rz]|iso|img|dmg|apk|deb|rpm|msi|appimage|jar|whl|mkv|flac|ogg|m4[ab]"
    r"|webp|docx|xlsx|pptx|gguf|safetensors|torrent)"
)


def match(url: str, settings: Settings) -> Match:
    parts = urlsplit(url)
    path = PurePosixPath(unquote(parts.path).lower())
    has_suffix = not _PAGE_SUFFIX.fullmatch(path.suffix)
    address = f"{path}?{parts.query}"
    is_known = _TYPES.guess_type(f"a{path.suffix}")[0] or _MORE_TYPES.fullmatch(path.suffix)
    if archive_stem(path.name) or (has_suffix and is_known) or _ONLY_DOWNLOADS.search(address):
        return Match.BY_FILE_NAME
    # What follows a dot may be a rare type of file, or the end of /@a.name or /watch/Show.S01.
    return Match.HINTED if has_suffix or _SAYS_DOWNLOAD.search(address) else Match.NO
