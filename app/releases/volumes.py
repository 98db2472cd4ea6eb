"""What file names say about archives and the volumes they are split into."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

from app.errors import PermanentError

_SUFFIX = (
    r"\.(?:(?:tar\.)?(?:gz|gzip|bz2|bzip2|xz|lzma86|lzma|zst|zstd)"
    r"|7z|zipx?|rar|tar|tgz|tbz2?|txz|tlz|tzst)"
)
_FLAGS = re.IGNORECASE | re.DOTALL | re.ASCII
_ARCHIVE = re.compile(rf"(.*?){_SUFFIX}", _FLAGS)
# Four digits from 1900 on are a year, as in backup.tar.gz.2024.
_BYTES = re.compile(rf"(.*{_SUFFIX})\.(\d{{2,3}}|0\d{{3}}|1[0-8]\d\d)", _FLAGS)
_PART = re.compile(r"(.*)(\.part)(\d{1,5})(\.rar)", _FLAGS)
_LETTERED = re.compile(r"(.*)\.(?:(rar|zip)|([r-y])(\d\d)|z(\d{2,3}))", _FLAGS)

_CLOSING_ZIP = 10**6  # The .zip of a split zip comes after every .zNN.
_MOST_LISTED = 8


class _Scheme(Enum):
    BYTES = auto()  # t.7z.001, t.7z.002
    PART = auto()  # t.part1.rar, t.part2.rar
    OLD_RAR = auto()  # t.rar, t.r00 ... t.r99, t.s00
    ZIP = auto()  # t.z01, t.z02, t.zip


@dataclass(frozen=True)
class _VolumeName:
    name: str
    scheme: _Scheme
    base: str
    number: int
    digits: int = 2

    @property
    def set_key(self) -> tuple[_Scheme, str]:
        return self.scheme, self.base.casefold()

    @property
    def suffix(self) -> str:
        return self.name[len(self.base) :]

    @property
    def is_doubtful(self) -> bool:
        """On its own, game.z64 is a ROM and firmware.s19 is not a RAR volume either."""
        if self.scheme is _Scheme.ZIP:
            return self.number in (64, 80)
        return self.scheme is _Scheme.OLD_RAR and self.number > 101

    def sibling(self, number: int) -> str:
        if self.scheme is _Scheme.BYTES:
            suffix = f".{number:0{self.digits}}"
        elif self.scheme is _Scheme.PART:
            suffix = f".part{number:0{self.digits}}.rar"
        elif self.scheme is _Scheme.ZIP:
            suffix = ".zip" if number == _CLOSING_ZIP else f".z{number:02}"
        else:
            letter, rest = divmod(number - 2, 100)
            suffix = ".rar" if number == 1 else f".{chr(ord('r') + letter)}{rest:02}"
        return self.base + (suffix.upper() if self.suffix.isupper() else suffix)


def _parse(name: str) -> _VolumeName | None:
    if match := _BYTES.fullmatch(name):
        return _VolumeName(name, _Scheme.BYTES, match[1], int(match[2]), len(match[2]))
    if match := _PART.fullmatch(name):
        return _VolumeName(name, _Scheme.PART, match[1], int(match[3]), len(match[3]))
    if not (match := _LETTERED.fullmatch(name)):
        return None
    base, whole, letter, rar_number, zip_number = match.groups()
    if letter:
        number = (ord(letter.lower()) - ord("r")) * 100 + int(rar_number) + 2
        return _VolumeName(name, _Scheme.OLD_RAR, base, number)
    if zip_number:
        return _VolumeName(name, _Scheme.ZIP, base, int(zip_number))
    if whole.lower() == "rar":
        return _VolumeName(name, _Scheme.OLD_RAR, base, 1)
    return _VolumeName(name, _Scheme.ZIP, base, _CLOSING_ZIP)


def archive_stem(name: str) -> str | None:
    """The folder to unpack into, or None if the name is not that of an archive."""
    volume = _parse(name)
    if volume and volume.is_doubtful:
        return None
    if volume and volume.scheme is not _Scheme.BYTES:
        stem = volume.base
    elif match := _ARCHIVE.fullmatch(joined_name(name)):
        stem = match[1]
    else:
        return None
    return stem if stem.strip(". ") else "archive"


def joined_name(name: str) -> str:
    """The name of the file that was cut into numbered pieces: t.7z for t.7z.001."""
    match = _BYTES.fullmatch(name)
    return match[1] if match else name


def group_volumes(names: Sequence[str]) -> list[list[int]]:
    """Indexes into `names`, one list per set, in volume order. Other names stand alone."""
    volumes = [_parse(name) for name in names]
    certain = {volume.set_key for volume in volumes if volume and not volume.is_doubtful}
    groups: list[dict[int, int]] = []
    sets: dict[tuple[_Scheme, str], list[dict[int, int]]] = {}
    for index, volume in enumerate(volumes):
        if not volume or volume.set_key not in certain:
            groups.append({0: index})
            continue
        # A repeated volume belongs to a second set of the same name.
        namesakes = sets.setdefault(volume.set_key, [])
        group = next((group for group in namesakes if volume.number not in group), None)
        if group is None:
            group = {}
            namesakes.append(group)
            groups.append(group)
        group[volume.number] = index
    return [[group[number] for number in sorted(group)] for group in groups]


def check_complete(names: Sequence[str]) -> None:
    """Refuse a set whose names show a gap. Only the content can show a missing last volume."""
    for group in group_volumes(names):
        volumes = [volume for index in group if (volume := _parse(names[index]))]
        if all(volume.is_doubtful for volume in volumes):
            continue
        present = {volume.number for volume in volumes}
        expected = list(range(1, max(present - {_CLOSING_ZIP}, default=0) + 1))
        if volumes[0].scheme is _Scheme.ZIP:
            expected.append(_CLOSING_ZIP)
        if missing := [volumes[0].sibling(n) for n in expected if n not in present]:
            raise _missing(missing, [volume.name for volume in volumes])


def missing_volume(names: Sequence[str], position: int | None = None) -> PermanentError:
    """The error for a set, in order, that lacks volume `position` (from 1) or else its next."""
    volumes = [volume for name in names if (volume := _parse(name))]
    if len(volumes) < len(names) or len(group_volumes(names)) > 1:
        which = f"Volume {position}" if position else f"The volume after {names[-1]}"
        return _missing([which], names)
    return _missing([volumes[-1].sibling(position or volumes[-1].number + 1)], names)


def _missing(missing: Sequence[str], names: Sequence[str]) -> PermanentError:
    have = [volume.suffix if (volume := _parse(name)) else name for name in names]
    verb = "is" if len(missing) == 1 else "are"
    return PermanentError(
        "MISSING_VOLUME", f"{_listed(missing)} {verb} missing from the set (have {_listed(have)})"
    )


def _listed(items: Sequence[str]) -> str:
    more = len(items) - _MOST_LISTED
    return ", ".join(items[:_MOST_LISTED]) + (f" and {more} more" if more > 0 else "")


def find_volumes(path: Path) -> list[Path]:
    """The set that `path` belongs to, from the files beside it."""
    volume = _parse(path.name)
    if not volume:
        return [path]
    try:
        siblings = sorted(os.listdir(path.parent))
    except OSError:
        return [path]
    # Where T.7z.002 and t.7z.002 both exist, the one spelt like `path` is its own.
    siblings.sort(key=lambda name: not name.startswith(volume.base))
    names = [path.name] + [
        name
        for name in siblings
        if (other := _parse(name))
        and other.set_key == volume.set_key
        and other.number != volume.number
        and path.with_name(name).is_file()
    ]
    return [path.with_name(names[index]) for index in group_volumes(names)[0]]
