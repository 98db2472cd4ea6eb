"""What file names say about archives and the volumes they are split into."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from app.archives.volume_names import (
    ARCHIVE_MARK,
    ARCHIVE_NAME,
    CLOSING_ZIP,
    Scheme,
    VolumeName,
    parse_volume,
)
from app.core.errors import PermanentError
from app.core.units import listed

_WIDEST_GAP = 8  # t.tar.gz.sh is too far from .aa and .ab to belong to their set.
_MOST_LISTED = 8
_NAMES_A_CUT_VOLUME = re.compile(r"\.(rar|zip|exe|sfx|[r-z]\d\d).", re.IGNORECASE)
_NUMBER_BEFORE_SUFFIX = re.compile(r"(.*?)(\d{1,5})((?:\.tar)?\.\w+)", re.DOTALL | re.ASCII)


def archive_stem(name: str) -> str | None:
    """The folder to unpack into, or None if the name is not that of an archive."""
    if not ARCHIVE_MARK.search(name):
        return None
    volume = parse_volume(name)
    if volume and not volume.is_piece:
        stem = None if volume.is_ambiguous else volume.base
    elif volume and volume.is_piece_of_volume:
        return archive_stem(volume.base)
    else:
        stem = match[1] if (match := ARCHIVE_NAME.fullmatch(set_name([name]))) else None
    return stem if stem is None or stem.strip(". ") else "archive"


def program_stem(name: str) -> str | None:
    """`archive_stem` for a program, which only its content can show to be a self-extractor."""
    return (name[:-4].strip(". ") or "archive") if name.lower().endswith(".exe") else None


def set_stem(names: Sequence[str]) -> str | None:
    """`archive_stem` for one of `group_volumes`' sets. Together, f.001 and f.002 have one."""
    if stem := next(filter(None, map(archive_stem, names)), None):
        return stem
    whole = set_name(names) if len(names) > 1 else names[0]
    return None if whole == names[0] else Path(whole).stem.strip(". ") or "archive"


def is_numbered_volume(name: str) -> bool:
    """Whether the name can only be that of one volume of a larger set."""
    volume = parse_volume(name)
    is_whole = (
        name.lower().endswith((".zip", ".rar")) and volume and volume.scheme is not Scheme.PART
    )
    return bool(volume and not volume.is_ambiguous and not is_whole)


def set_name(names: Sequence[str]) -> str:
    """The name of the file that the volumes, in order, make up: t.7z for t.7z.001."""
    first = parse_volume(names[0])
    if not (first and first.is_piece):
        return names[0]
    is_set = not first.is_ambiguous or (len(names) > 1 and len(group_volumes(names)) == 1)
    return first.base if is_set else first.name


def group_volumes(names: Sequence[str]) -> list[list[int]]:
    """Indexes into `names`, one list per set, in volume order. Other names stand alone."""
    if not any(map(_NAMES_A_CUT_VOLUME.search, names)):  # Long lists are grouped only once.
        return _group(names)
    files = join_cut_volumes(names)
    groups = _group([name for name, _ in files])
    return [[index for file in group for index in files[file][1]] for group in groups]


def join_cut_volumes(names: Sequence[str]) -> list[tuple[str, list[int]]]:
    """Each file with the indexes of its pieces. t.part1.rar.001 and .002 are one volume."""
    files: list[tuple[str, list[int]]] = []
    for group in _group(names):
        if (first := parse_volume(names[group[0]])) and first.is_piece_of_volume:
            files.append((first.base, group))
        else:
            files += ((names[index], [index]) for index in group)
    return sorted(files, key=lambda file: min(file[1]))


def _group(names: Sequence[str]) -> list[list[int]]:
    # Any .jpg could be a piece that `split` lettered, but only beside a first one, such as .aaa.
    has_lettered = any(name[-2:].lower() == "aa" for name in names)
    volumes = [
        parse_volume(name)
        if has_lettered or name[-1:].isdigit() or ARCHIVE_MARK.search(name)
        else None
        for name in names
    ]
    members = _members(list(filter(None, volumes)))
    groups: list[dict[int, int]] = []
    sets: dict[object, list[dict[int, int]]] = {}
    repeats: Counter[object] = Counter()
    for index, volume in enumerate(volumes):
        if not volume or volume not in members:
            groups.append({0: index})
            continue
        # A repeated volume belongs to a second set of the same name.
        namesakes, place = sets.setdefault(volume.set_key, []), (volume.set_key, volume.number)
        if repeats[place] == len(namesakes):
            namesakes.append({})
            groups.append(namesakes[-1])
        namesakes[repeats[place]][volume.number] = index
        repeats[place] += 1
    return [[group[number] for number in sorted(group)] for group in groups]


def _members(volumes: list[VolumeName]) -> set[VolumeName]:
    """The names that are volumes, judged alone or together with the other names."""
    candidates: dict[object, list[VolumeName]] = {}
    for volume in sorted(volumes, key=lambda volume: volume.number):
        related = candidates.setdefault(volume.set_key, [])
        needs_neighbour = volume.scheme is Scheme.LETTERS and volume.is_ambiguous
        furthest = related[-1].number + _WIDEST_GAP if related else 1
        if not needs_neighbour or volume.number <= furthest:
            related.append(volume)
    return {volume for related in candidates.values() if _is_set(related) for volume in related}


def _is_set(volumes: list[VolumeName]) -> bool:
    if len({volume.number for volume in volumes}) > 1 and volumes[0].may_be_first:
        return True
    return not all(volume.is_ambiguous for volume in volumes)


def check_complete(names: Sequence[str]) -> None:
    """Refuse a set whose names show a gap. Only the content can show a missing last volume."""
    _check_numbers(names)
    _check_numbers([name for name, _ in join_cut_volumes(names)])


def are_numbered_alike(names: Sequence[str]) -> bool:
    """Such as set-00.tar.gz and set-01.tar.gz, which may be archives or the pieces of one."""
    matches = [match for name in names if (match := _NUMBER_BEFORE_SUFFIX.fullmatch(name))]
    if not 1 < len(matches) == len(names) or len({m.group(1, 3) for m in matches}) > 1:
        return False
    numbers = [int(match[2]) for match in matches]
    return numbers[0] <= 1 and numbers == list(range(numbers[0], numbers[0] + len(names)))


def _check_numbers(names: Sequence[str]) -> None:
    for group in _group(names):
        volumes = [volume for index in group if (volume := parse_volume(names[index]))]
        if not _is_set(volumes):
            continue
        present = {volume.number for volume in volumes}
        expected = list(range(1, max(present - {CLOSING_ZIP}, default=0) + 1))
        if volumes[0].scheme is Scheme.ZIP:
            expected.append(CLOSING_ZIP)
        if missing := [volumes[0].sibling(n) for n in expected if n not in present]:
            raise _missing(missing, [volume.name for volume in volumes])


def missing_volume(names: Sequence[str], position: int | None = None) -> PermanentError:
    """The error for a set, in order, that lacks volume `position` (from 1) or else its next."""
    volumes = [volume for name in names if (volume := parse_volume(name))]
    if len(volumes) < len(names) or len(group_volumes(names)) > 1:
        which = f"Volume {position}" if position else f"The volume after {names[-1]}"
        return _missing([which], names)
    return _missing([volumes[-1].sibling(position or volumes[-1].number + 1)], names)


def _missing(missing: Sequence[str], names: Sequence[str]) -> PermanentError:
    have = [volume.suffix if (volume := parse_volume(name)) else name for name in names]
    verb = "is" if len(missing) == 1 else "are"
    lacking, present = listed(missing, _MOST_LISTED), listed(have, _MOST_LISTED)
    return PermanentError(
        "MISSING_VOLUME", f"{lacking} {verb} missing from the set (have {present})"
    )


def find_volumes(path: Path) -> list[Path]:
    """The set that `path` belongs to, from the files beside it."""
    volume = parse_volume(path.name)
    if not volume:
        return [path]
    try:
        siblings = sorted(os.listdir(path.parent))
    except OSError:
        return [path]
    # Where T.7z.002 and t.7z.002 both exist, the one spelt like `path` is its own.
    siblings.sort(key=lambda name: not name.startswith(volume.base))
    stem = volume.base.partition(".")[0].casefold()
    related = (name for name in siblings if name != path.name and name.casefold().startswith(stem))
    names = [path.name, *(name for name in related if path.with_name(name).is_file())]
    own = next(group for group in group_volumes(names) if 0 in group)
    return [path.with_name(names[index]) for index in own]
