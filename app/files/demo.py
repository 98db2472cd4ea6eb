"""Makes a split archive to demonstrate with."""

import io
from collections.abc import Mapping

import py7zr


def pack_volumes(
    files: Mapping[str, bytes], count: int, password: str | None = None
) -> list[bytes]:
    """A 7z of `files`, cut into `count` volumes."""
    packed = io.BytesIO()
    filters = [{"id": py7zr.FILTER_LZMA2, "preset": 0}]
    if password:
        filters.append({"id": py7zr.FILTER_CRYPTO_AES256_SHA256})
    with py7zr.SevenZipFile(packed, "w", filters=filters, password=password) as archive:
        for name, content in files.items():
            archive.writestr(content, name)
    whole = packed.getvalue()
    size = -(-len(whole) // count)
    return [whole[start : start + size] for start in range(0, len(whole), size)]
