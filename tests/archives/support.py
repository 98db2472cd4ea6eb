"""Runs extractions and makes archives."""

import io
import os
import random
import subprocess
import tarfile
import tempfile
import zipfile
from pathlib import Path
from unittest import mock

import pytest

from app.archives import libarchive_library
from app.archives.extraction import extract
from app.archives.request import ExtractRequest, Volume
from app.archives.unpack import Unpacker
from app.core.errors import JobError


def noise(size, seed=0):
    return random.Random(seed).randbytes(size)


FILES = {"a.txt": b"alpha\n" * 500, "sub/b.bin": noise(30_000), "sub/deep/é 表.txt": b"c", "0": b""}


class Extractor:
    """Takes archives as {name: bytes}, and stores each volume apart under another name."""

    def __init__(self, root, seven_zip, has_libarchive=True):
        self.has_libarchive = has_libarchive
        self.root = root
        self.seven_zip = seven_zip

    def request(self, archive, password=None, **options):
        if password:
            options["passwords"] = [password, *options.get("passwords", ())]
        base = Path(tempfile.mkdtemp(dir=self.root))
        self.out, scratch = base / "out", base / "scratch"
        self.out.mkdir()
        scratch.mkdir()
        volumes = []
        for index, (name, data) in enumerate(archive.items()):
            (base / str(index)).mkdir()
            (path := base / str(index) / "part").write_bytes(data)
            volumes.append(Volume(name, path))
        defaults = {"max_bytes": 2**60, "max_entries": 10**6, "seven_zip": self.seven_zip}
        return ExtractRequest(
            volumes=volumes, destination=self.out, scratch=scratch, **defaults | options
        )

    def in_child(self, archive, report=lambda *_: None, reserve=lambda *_: None, **options):
        return extract(self.request(archive, **options), report, reserve)

    def __call__(self, archive, **options):
        """The child's work without its start-up, which would be most of the suite's time."""
        ffi = libarchive_library.ffi if self.has_libarchive else None
        with mock.patch.object(libarchive_library, "ffi", ffi):
            return Unpacker(self.request(archive, **options), lambda size: None).run()

    def files(self, archive, **options):
        self(archive, **options)
        return read_files(self.out)

    def error(self, archive, **options):
        with pytest.raises(JobError) as raised:
            self(archive, **options)
        return raised.value


def read_files(root):
    """Files as bytes and links as text."""
    return {
        str(path.relative_to(root)): os.readlink(path) if path.is_symlink() else path.read_bytes()
        for path in root.rglob("*")
        if path.is_symlink() or not path.is_dir()
    }


def write_files(root, files):
    for name, data in files.items():
        (path := root / name).parent.mkdir(parents=True, exist_ok=True)
        path.symlink_to(data) if isinstance(data, str) else path.write_bytes(data)
    return root


def pack(root, command, name, files=FILES):
    """Run `command NAME .` among the files, or in a prepared folder. Returns every volume."""
    base = Path(tempfile.mkdtemp(dir=root))
    source = files if isinstance(files, Path) else write_files(base / "source", files)
    (base / "made").mkdir()
    subprocess.run(
        [*command, base / "made" / name, "."], cwd=source, check=True, capture_output=True
    )
    return {path.name: path.read_bytes() for path in sorted((base / "made").iterdir())}


def tar_member(name, data=b"", **fields):
    info = tarfile.TarInfo(name)
    info.size = len(data)
    for field, value in fields.items():
        setattr(info, field, value)
    return info, data


def make_tar(members=None, **options):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w", **options) as tar:
        for info, data in members or [tar_member(*item) for item in FILES.items()]:
            tar.addfile(info, io.BytesIO(data))
    return buffer.getvalue()


def make_zip(files=FILES, method=zipfile.ZIP_DEFLATED):
    """A name given as bytes is stored as it is, without the UTF-8 mark."""
    buffer, stand_ins = io.BytesIO(), {}
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for index, (name, data) in enumerate(files.items()):
            if isinstance(name, bytes):
                stand_in = chr(ord("A") + index) * len(name)
                stand_ins[stand_in.encode()], name = name, stand_in
            archive.writestr(name, data)
    made = buffer.getvalue()
    for stand_in, raw in stand_ins.items():
        made = made.replace(stand_in, raw)
    return made


def cut_up(name, data, size):
    starts = range(0, len(data), size)
    return {f"{name}.{n:03}": data[start : start + size] for n, start in enumerate(starts, 1)}


def flip(data, at):
    return data[:at] + bytes([data[at] ^ 0x55]) + data[at:][1:]
