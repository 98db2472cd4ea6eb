"""Guesses the legacy encoding of file names."""

import re
from collections.abc import Sequence

import chardet

# chardet's name for each code page that archives use, and the name that users know it by.
_CANDIDATES = {
    **{name: name for name in ("cp437", "cp850", "cp1252", "cp852", "cp1250", "cp857")},
    **{name: name for name in ("cp866", "cp1251", "cp932", "cp949")},
    "euc_jis_2004": "euc_jp",
    "gb18030": "gbk",
    "big5hkscs": "cp950",
}


def guess_encoding(names: Sequence[bytes]) -> str:
    # Repeats mislead chardet, so a folder or a numbered series of files counts once.
    parts = (re.sub(rb"\d+", b"", part) for name in names for part in name.split(b"/"))
    sample = b" ".join(dict.fromkeys(part for part in parts if not part.isascii()))
    found = chardet.detect(
        sample, include_encodings=_CANDIDATES, no_match_encoding="cp437", compat_names=False
    )
    return _CANDIDATES[found["encoding"] or "cp437"]
