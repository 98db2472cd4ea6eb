"""Decodes the entry names that an archive does not mark as Unicode."""

import itertools
import re
from collections.abc import Iterable, Sequence

from app.core.errors import PermanentError

_SAMPLE_SIZE = 300
# chardet's name for each code page that archives use, and the name that users know it by.
_CANDIDATES = {
    **{name: name for name in ("cp437", "cp850", "cp1252", "cp852", "cp1250", "cp857")},
    **{name: name for name in ("cp866", "cp1251", "cp932", "cp949")},
    "euc_jis_2004": "euc_jp",
    "gb18030": "gbk",
    "big5hkscs": "cp950",
}


def guess_encoding(names: Sequence[bytes]) -> str:
    import chardet  # Every extraction is a new process, and few need it.

    # Repeats mislead chardet, so a folder or a numbered series of files counts once.
    parts = (re.sub(rb"\d+", b"", part) for name in names for part in name.split(b"/"))
    sample = b" ".join(dict.fromkeys(part for part in parts if not part.isascii()))
    found = chardet.detect(
        sample, include_encodings=_CANDIDATES, no_match_encoding="cp437", compat_names=False
    )
    return _CANDIDATES[found["encoding"] or "cp437"]


def is_utf8(raw: bytes) -> bool:
    return _decoded(raw, "utf-8") is not None


def _decoded(raw: bytes, encoding: str) -> str | None:
    try:
        return raw.decode(encoding)
    except UnicodeError:
        return None


class NameDecoder:
    def __init__(self, encoding: str | None) -> None:
        self._given = encoding
        self._guess: str | None = None
        self.encoding_used: str | None = None
        if encoding:
            try:
                keeps_ascii = _decoded(b"a/b.c", encoding) == "a/b.c"
            except (LookupError, ValueError):
                keeps_ascii = False
            if not keeps_ascii:
                raise PermanentError(
                    "BAD_ENCODING",
                    f"{encoding!r} is not an encoding for file names; "
                    "try one such as cp437, cp932, gbk or cp866",
                )

    @property
    def encoding(self) -> str | None:
        return self._given or self._guess

    def guess_from(self, raw_names: Iterable[bytes]) -> None:
        """Guess the encoding from all of an archive's names, since one is too short."""
        if self.encoding:
            return
        legacy = (raw for raw in raw_names if not is_utf8(raw))
        if sample := list(itertools.islice(legacy, _SAMPLE_SIZE)):
            self._guess = guess_encoding(sample)

    def decode_marked(self, raw: bytes) -> str:
        """For a name that should be UTF-8, though some programs say so wrongly."""
        text = _decoded(raw, "utf-8")
        return self.decode(raw) if text is None else text

    def decode(self, raw: bytes) -> str:
        if raw.isascii():
            return raw.decode("ascii")
        as_utf8 = _decoded(raw, "utf-8")
        if as_utf8 is None:
            self.guess_from([raw])
        as_legacy = _decoded(raw, self.encoding) if self.encoding else None
        if as_utf8 is not None and not self._beats_utf8(as_legacy, as_utf8):
            return as_utf8
        if as_legacy is not None:
            self.encoding_used = self.encoding
            return as_legacy
        if self._given:
            raise PermanentError(
                "BAD_ENCODING",
                f"The entry name {raw[:100]!r} is not valid {self._given}; "
                "give another encoding, or none to have it detected",
            )
        # The guess came from other names. This code page takes any byte, so nothing is lost.
        self.encoding_used = self.encoding_used or "cp437"
        return raw.decode("cp437")

    def _beats_utf8(self, as_legacy: str | None, as_utf8: str) -> bool:
        """Unmarked UTF-8 is common, but a name in a double-byte code page can look like it."""
        if as_legacy is None or max(as_utf8) >= "\u0800":
            return False
        return bool(self._given) or len(as_legacy) == len(as_utf8)
