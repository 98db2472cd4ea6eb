"""Content for tests to fetch."""

import io
import random
import zipfile
from pathlib import Path

from app.files.demo import pack_volumes

KIB = 1024
MIB = 1024 * KIB


def noise(size, seed=0):
    return random.Random(seed).randbytes(size)


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


class SplitArchive:
    """A 7z in volumes, served by `server`."""

    def __init__(self, server, name="t", *, size=90 * KIB, count=3, password=None, **sending):
        self.files = {"read me.txt": name.encode(), "data/noise.bin": noise(size, name)}
        self.volumes = pack_volumes(self.files, count, password)
        self.paths = [f"/{name}.7z.{number + 1:03}" for number in range(count)]
        self.urls = [
            server.add(path, volume, **sending)
            for path, volume in zip(self.paths, self.volumes, strict=True)
        ]


def tree(folder):
    """Every file under `folder`, by relative path."""
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def under(folder, files):
    return {f"{folder}/{name}": content for name, content in files.items()}
