"""The 7-Zip program: lists the entries, then splits its output by their sizes."""

import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime

from app.archives import rar_headers
from app.archives.engine import ANY_SEVEN_ZIP, FULL_SEVEN_ZIP, EngineReport, Unpacking
from app.archives.engines.tar import unpack_content
from app.archives.entries import ArchiveMember, MemberKind
from app.archives.failures import PROOF_OF_PASSWORD, BadPassword, Damaged, Declined, Malformed
from app.archives.formats import Format
from app.archives.names import is_utf8
from app.archives.seven_zip_program import LINK_STEM, SevenZip, find_programs
from app.archives.streams import ChunkReader, Chunks
from app.archives.zip_directory import declared_count
from app.core.errors import PermanentError

_FIELD = re.compile(
    rb"^(Path|Size|Folder|Modified|Attributes|Mode|Encrypted|Method|Anti"
    rb"|Symbolic Link|Hard Link) = (.*)$",
    re.MULTILINE,
)
_UNIX_MODE = re.compile(rb"([-dlcbps0])([-rwxsStT]{9})")
_MODE_BITS = bytes.maketrans(b"-STrwxst", b"00011111")

_Fields = dict[bytes, bytes]


@dataclass
class _Listing:
    entries: list[ArchiveMember] = field(default_factory=list)
    undecoded: dict[int, bytes] = field(default_factory=dict)  # Names, by index
    needed_password: bool = False
    is_all_encrypted_lzma: bool = True


def _capabilities(program: str) -> str:
    """What `7z i` prints: its version, formats and codecs. Empty if it does not run."""
    try:
        return subprocess.run(
            [program, "i"], stdin=subprocess.DEVNULL, capture_output=True, timeout=30, check=True
        ).stdout.decode(errors="replace")
    except (OSError, subprocess.SubprocessError):
        return ""


def _reads_rar(program: str) -> bool:
    """Some builds list RAR as a format but lack its decoder."""
    return bool(re.search(r"\b40303 Rar3", _capabilities(program)))


def _version(program: str) -> str | None:
    match = re.search(r"7-Zip.*? (\d+\.\d+)", _capabilities(program))
    return match[1] if match else None


def unpack(job: Unpacking) -> None:
    programs = find_programs(job.request.seven_zip)
    is_rar = job.format is Format.RAR
    program = next(filter(_reads_rar, programs) if is_rar else iter(programs), None)
    if not program:
        raise Declined
    names: dict[int, str] = {}
    options: list[str] = []
    if is_rar:
        volumes = _rar_volumes(job)
        seven_zip = SevenZip(program, job, _rar_names(volumes, len(job.volumes)))
        listing = _list(job, seven_zip, has_local_times=volumes[0].version == 4)
        names = rar_headers.legacy_names(volumes, job.names)
        # 7-Zip calls a hard link a data error when it has no file to link to.
        links = [entry.name for entry in listing.entries if entry.kind is MemberKind.HARD_LINK]
        options = seven_zip.excluding(links)
    else:
        seven_zip = SevenZip(program, job)
        listing = _list(job, seven_zip, job.format in (Format.CAB, Format.LZH, Format.ARJ))
    if job.format is Format.ZIP and len(listing.entries) != declared_count(job.file):
        raise Malformed("its directory is incomplete")
    if job.format is Format.SEVEN_ZIP:
        # Each thread holds a whole LZMA2 block. p7zip 16 has no memory limit, so it gets one.
        options = ["-mmemuse=120m" if float(_version(program) or 0) >= 19 else "-mmt=1"]
    job.names.guess_from(listing.undecoded.values())
    for index in listing.undecoded.keys() - names.keys():
        names[index] = job.names.decode(listing.undecoded[index])
    job.declare(sum(entry.size for entry in listing.entries), len(listing.entries))

    try:
        with seven_zip.output("x", "-so", *options) as data:
            for index, entry in enumerate(listing.entries):
                name = "" if entry.name == LINK_STEM else names.get(index, entry.name)
                if entry.mode is None:  # Made on Windows
                    name = name.replace("\\", "/")
                job.add(entry._replace(name=name), data.take(entry.size))
    except BadPassword as failure:
        has_decoded = listing.is_all_encrypted_lzma and data.position > PROOF_OF_PASSWORD
        if not failure.certain and (listing.needed_password or has_decoded):
            raise Damaged("7-Zip reports an error in its encrypted data") from None
        raise


def unpack_stream(job: Unpacking) -> None:
    """A compressed file or tar that Python cannot decode, such as xz with a newer filter."""
    if not (programs := find_programs(job.request.seven_zip)):
        raise Declined
    seven_zip = SevenZip(programs[0], job)

    def decoded() -> Chunks:
        with seven_zip.output("x", "-so") as data:
            yield from data.rest()

    unpack_content(job, lambda: ChunkReader(decoded()))


def _list(job: Unpacking, seven_zip: SevenZip, has_local_times: bool) -> _Listing:
    listing = _Listing()
    with seven_zip.output("l", "-slt", "-ba") as text:
        listing.needed_password = text.peek(32).lstrip().startswith(b"Enter password")
        for index, fields in enumerate(_items(text)):
            is_encrypted = fields.get(b"Encrypted") == b"+"
            if is_encrypted and not job.password:
                raise BadPassword
            listing.entries.append(entry := _entry(fields, has_local_times, job.format))
            if entry.size and not (is_encrypted and b"LZMA" in fields.get(b"Method", b"")):
                listing.is_all_encrypted_lzma = False
            if not is_utf8(fields[b"Path"]):
                listing.undecoded[index] = fields[b"Path"]
            if index % 4096 == 0:
                job.budget.expect(0, index)
    return listing


def _rar_volumes(job: Unpacking) -> list[rar_headers.RarVolume]:
    try:
        return rar_headers.read_set(job.file)
    except Malformed:
        if len(job.volumes) > 1:
            raise
        # 7-Zip will report what is wrong.
        return [rar_headers.RarVolume(5 if job.file.read_at(6, 1) == b"\1" else 4)]


def _rar_names(volumes: list[rar_headers.RarVolume], count: int) -> list[str] | None:
    if len(volumes) < count or count == 1:
        return None
    if volumes[0].has_part_names:
        return [f"{LINK_STEM}.part{number:05}.rar" for number in range(1, count + 1)]
    later = [f"{LINK_STEM}.{chr(ord('r') + n // 100)}{n % 100:02}" for n in range(count - 1)]
    return [f"{LINK_STEM}.rar", *later]


def _items(listing: ChunkReader) -> Iterator[_Fields]:
    unfinished = b""
    for chunk in listing.rest():
        *blocks, unfinished = (unfinished + chunk).split(b"\n\n")
        yield from filter(_is_item, (dict(_FIELD.findall(block)) for block in blocks))
    yield from filter(_is_item, [dict(_FIELD.findall(unfinished))])


def _is_item(fields: _Fields) -> bool:
    return b"Path" in fields and fields.get(b"Anti") != b"+"


def _entry(fields: _Fields, has_local_times: bool, found: Format) -> ArchiveMember:
    attributes = fields.get(b"Attributes", b"")
    unix = _UNIX_MODE.search(fields.get(b"Mode") or attributes)
    size, kind = int(fields.get(b"Size") or 0), MemberKind.FILE
    if target := fields.get(b"Symbolic Link"):
        # Formats other than RAR repeat the target as data.
        size, kind = 0 if found is Format.RAR else size, MemberKind.SYMLINK
        target = target if unix else target.replace(b"\\", b"/").removeprefix(b"/??")
    elif target := fields.get(b"Hard Link"):
        size, kind = 0, MemberKind.HARD_LINK
    elif fields.get(b"Folder") == b"+" or (b"D" in attributes.partition(b" ")[0] and not size):
        size, kind = 0, MemberKind.FOLDER
    elif unix and unix[1] == b"l":
        kind = MemberKind.SYMLINK
    elif unix and unix[1] in b"cbps" and not size:
        kind = MemberKind.SPECIAL
    return ArchiveMember(
        name=fields[b"Path"].decode(errors="replace"),
        kind=kind,
        size=size,
        mode=int(unix[2].translate(_MODE_BITS), 2) if unix else None,
        mtime_ns=_time_ns(fields.get(b"Modified", b"").decode(), has_local_times),
        target=target.decode(errors="surrogateescape") if target else None,
    )


def _time_ns(text: str, is_local: bool) -> int | None:
    whole, _, fraction = text.partition(".")
    try:
        moment = datetime.fromisoformat(whole)
        seconds = (moment if is_local else moment.replace(tzinfo=UTC)).timestamp()
        return int(seconds) * 10**9 + int(fraction.ljust(9, "0"))
    except (ValueError, OverflowError):
        return None


def describe(setting: str | None) -> EngineReport:
    if (setting or "").lower() == "none":
        return EngineReport("7-Zip", False, "turned off", "unset TUGLINE_SEVEN_ZIP")
    try:
        programs = find_programs(setting)
    except PermanentError as error:
        problem, _, remedy = error.message.rpartition("; ")
        return EngineReport("7-Zip", False, problem, remedy)
    if not programs:
        return EngineReport("7-Zip", False, "not on PATH", ANY_SEVEN_ZIP)
    version = _version(programs[0])
    if not version:
        return EngineReport("7-Zip", False, f"{programs[0]} does not run as 7-Zip", ANY_SEVEN_ZIP)
    detail = f"{version} at {programs[0]}"
    if any(map(_reads_rar, programs)):
        return EngineReport("7-Zip", True, f"{detail}, with RAR")
    remedy = f"for solid, encrypted, old and some ordinary RAR files, {FULL_SEVEN_ZIP}"
    return EngineReport("7-Zip", True, f"{detail}, without RAR", remedy)
