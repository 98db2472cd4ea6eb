"""Reads one file name as that of an archive, or of a volume in one of the naming schemes."""

import re
from enum import Enum, auto
from functools import lru_cache, reduce
from string import ascii_lowercase
from typing import NamedTuple

_SUFFIX = (
    r"\.(?:(?:tar\.)?(?:gz|gzip|bz2|bzip2|xz|lzma86|lzma|zst|zstd|lz4|lz|(?-i:Z))|tar\.z"
    r"|7z|zipx?|rar|sfx|cab|lzh|lha|lzs|arj|cpio|tar|tgz|tbz2?|txz|tlz4?|tzst|taz)"
)
_FLAGS = re.IGNORECASE | re.DOTALL | re.ASCII
ARCHIVE_NAME = re.compile(rf"(.*?){_SUFFIX}", _FLAGS)
# Every name of an archive or of one of its volumes has this somewhere, and few others do.
ARCHIVE_MARK = re.compile(rf"{_SUFFIX}|\.[r-z]\d\d|\.part\d", _FLAGS)
_PIECE_MARK = r"[._-]part[._-]?"
# Four digits from 1900 on are a year, as in backup.tar.gz.2024.
_PIECE = re.compile(
    rf"(.+?)(?:({_PIECE_MARK})(\d{{1,4}}|[a-z]{{2,3}})"
    r"|(\.)(\d{2,3}|0\d{3}|1[0-8]\d\d|[a-z]{2,3}))",
    _FLAGS,
)
_JOINED_PIECE = re.compile(rf"(.*{_SUFFIX})([_-]?)([a-z]{{2}})", _FLAGS)  # split t.tgz t.tgz_
_PART = re.compile(r"(.*)(\.part)(\d{1,5})(?:\.rar|(?<=1)\.(?:exe|sfx))", _FLAGS)
_LETTERED = re.compile(r"(.*)\.(?:(rar|zip)|([r-y])(\d\d)|z(\d{2,3}))", _FLAGS)

CLOSING_ZIP = 10**6  # The .zip of a split zip comes after every .zNN.


class Scheme(Enum):
    BYTES = auto()  # t.7z.001, t.7z.002
    LETTERS = auto()  # t.tgz.aa, t.tgz.ab
    PART = auto()  # t.part1.rar, t.part2.rar
    OLD_RAR = auto()  # t.rar, t.r00 ... t.r99, t.s00
    ZIP = auto()  # t.z01, t.z02, t.zip


class VolumeName(NamedTuple):
    name: str
    scheme: Scheme
    base: str
    number: int
    digits: int = 2
    mark: str = ""  # Between a piece's base and its number.

    @property
    def set_key(self) -> tuple[object, ...]:
        width = self.digits if self.scheme is Scheme.LETTERS else 0
        return self.scheme, (self.base + self.mark).casefold(), width

    @property
    def is_piece(self) -> bool:
        """Of a file that was cut at arbitrary bytes."""
        return self.scheme in (Scheme.BYTES, Scheme.LETTERS)

    @property
    def is_piece_of_volume(self) -> bool:
        """A piece of a file that is itself named like a volume, as in t.part1.rar.001."""
        whole = parse_volume(self.base) if self.is_piece and not self._is_past_az else None
        return bool(whole and not whole.is_piece and not whole.is_ambiguous)

    @property
    def _is_past_az(self) -> bool:
        return self.scheme is Scheme.LETTERS and self.number > 26

    @property
    def may_be_first(self) -> bool:
        """tool-1.01 and tool-1.02 are versions; `split -d` would have begun at .00."""
        is_version = self.scheme is Scheme.BYTES and self.mark == "." and self.digits == 2
        return self.is_piece and self.number <= (0 if is_version else 1)

    @property
    def suffix(self) -> str:
        return self.name[len(self.base) :]

    @property
    def is_ambiguous(self) -> bool:
        """On its own, game.z64 is a ROM and neither firmware.s19 nor data.001 is a volume."""
        if self.is_piece:
            return self._is_past_az or not (
                ARCHIVE_NAME.fullmatch(self.base) or self.is_piece_of_volume
            )
        if self.scheme is Scheme.ZIP:
            return self.number in (64, 80)
        return self.scheme is Scheme.OLD_RAR and self.number > 101

    def sibling(self, number: int) -> str:
        if self.scheme is Scheme.BYTES:
            suffix = f"{self.mark}{number:0{self.digits}}"
        elif self.scheme is Scheme.LETTERS:
            places = (26**place for place in reversed(range(self.digits)))
            suffix = self.mark + "".join(ascii_lowercase[(number - 1) // p % 26] for p in places)
        elif self.scheme is Scheme.PART:
            suffix = f".part{number:0{self.digits}}.rar"
        elif self.scheme is Scheme.ZIP:
            suffix = ".zip" if number == CLOSING_ZIP else f".z{number:02}"
        else:
            letter, rest = divmod(number - 2, 100)
            suffix = ".rar" if number == 1 else f".{chr(ord('r') + letter)}{rest:02}"
        return self.base + (suffix.upper() if self.suffix.isupper() else suffix)


@lru_cache(maxsize=64)  # Each question about a name begins here.
def parse_volume(name: str) -> VolumeName | None:
    if match := _PART.fullmatch(name):
        return VolumeName(name, Scheme.PART, match[1], int(match[3]), len(match[3]))
    if not (match := _LETTERED.fullmatch(name)):
        return _parse_piece(name)
    base, whole, letter, rar_number, zip_number = match.groups()
    if letter:
        number = (ord(letter.lower()) - ord("r")) * 100 + int(rar_number) + 2
        return VolumeName(name, Scheme.OLD_RAR, base, number)
    if zip_number:
        return VolumeName(name, Scheme.ZIP, base, int(zip_number))
    if whole.lower() == "rar":
        return VolumeName(name, Scheme.OLD_RAR, base, 1)
    return VolumeName(name, Scheme.ZIP, base, CLOSING_ZIP)


def _parse_piece(name: str) -> VolumeName | None:
    match = _JOINED_PIECE.fullmatch(name) or _PIECE.fullmatch(name)
    if not match or ARCHIVE_NAME.fullmatch(name):
        return None
    base, mark, count = (group for group in match.groups() if group is not None)
    if count.isdecimal():
        return VolumeName(name, Scheme.BYTES, base, int(count), len(count), mark)
    number = reduce(lambda total, c: total * 26 + ascii_lowercase.index(c), count.lower(), 0) + 1
    return VolumeName(name, Scheme.LETTERS, base, number, len(count), mark)
