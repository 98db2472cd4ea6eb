"""Downloads one URL into a folder: resumable, in ranges, and verified."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from app.core.errors import JobError, RetryableError
from app.core.hashing import FileHashes
from app.core.urls import without_query
from app.net.download import checksums, content_encoding
from app.net.download.connections import Transfer, compare, size_mismatch
from app.net.download.options import Downloaded, DownloadOptions, Watcher
from app.net.download.partial import PartialFile
from app.net.download.remote_file import OVERLAP, RemoteChanged, RemoteFile
from app.net.download.versions import is_current, validators_of
from app.net.http.client import Http
from app.net.http.responses import http_date
from app.net.limits import HostSlots

_MAX_RESTARTS = 2


def download(
    http: Http, url: str, folder: Path, options: DownloadOptions, watcher: Watcher
) -> Downloaded:
    """Continue whatever an earlier call left in `folder`. A file that fails a check is deleted."""
    if options.revalidate:
        _discard_if_outdated(http, url, folder)
    file = _fetch(RemoteFile(http, url, options.link), url, folder, options, watcher)
    try:
        result = _decoded(file, url, options, watcher)
        # Decoding made another file, and a file that was complete already has no hashes yet.
        hashes = file.hashes if result.path == file.path else None
        digests = _check(result, hashes or options.new_hashes(result.remote), options, watcher)
    except JobError:
        file.discard()
        if not file.remote.is_mixed:
            raise
        # The fault may lie in the other link's bytes.
        return download(http, url, folder, options._replace(inherit_from=None), watcher)
    if modified := http_date(file.remote.modified or ""):
        os.utime(result.path, (modified, modified))
    watcher.progress(file.done, file.done)
    return result._replace(digests=digests)


def verify(
    path: Path,
    expected: Mapping[str, str],
    size: int | None,
    watcher: Watcher,
    hashes: FileHashes | None = None,
) -> dict[str, str]:
    """Return the file's digests. `hashes` may have read some of it already."""
    found = path.stat().st_size
    if size not in (None, found):
        raise size_mismatch(found, size)
    if expected:
        watcher.progress(found, found, note="Checking the checksum")
    digests = (hashes or FileHashes(expected)).finish(path, watcher.alive)
    checksums.check(digests, expected)
    return digests


def _decoded(file: PartialFile, url: str, options: DownloadOptions, watcher: Watcher) -> Downloaded:
    path, remote, _ = fetched = Downloaded(file.path, file.remote)
    if not content_encoding.needs_decoding(path, remote, url):
        return fetched
    if options.checksums or options.size is not None:
        with suppress(JobError):
            verify(path, options.checksums, options.size, watcher)
            return fetched  # The caller asked for exactly these bytes.
    if not options.checksums:
        verify(path, remote.digests, None, watcher)
    file.move_to_folder()
    path = content_encoding.decode(
        file.path, remote.encoding, options.settings.max_extract_bytes, watcher
    )
    return Downloaded(path, replace(remote, digests={}))


def _check(
    fetched: Downloaded, hashes: FileHashes, options: DownloadOptions, watcher: Watcher
) -> dict[str, str]:
    expected, is_verified = options.checksums or fetched.remote.digests, False
    try:
        digests = verify(fetched.path, expected, options.size, watcher, hashes)
        is_verified = bool(options.checksums)
        return digests
    finally:
        if options.inspect and not is_verified:
            options.inspect(fetched)


def _fetch(
    source: RemoteFile, url: str, folder: Path, options: DownloadOptions, watcher: Watcher
) -> PartialFile:
    slots = HostSlots(options.settings, url)
    earlier, single = _bytes_so_far(folder, options), False
    for _ in range(_MAX_RESTARTS + 1):
        transfer = Transfer(source, folder, earlier, options, slots, watcher, single=single)
        try:
            file = transfer.run()
            if file.remote.is_mixed and not options.checksums:
                _compare_the_start(source, file)
            return file
        except RemoteChanged:
            earlier = None
            if transfer.file and transfer.file.folder == folder:
                transfer.file.discard()
            # Mirrors behind one name can differ in their validators; one stream is safe there too.
            single = not transfer.is_taking_over
    raise RetryableError("FILE_CHANGED", f"{without_query(url)} keeps changing on the server")


def _discard_if_outdated(http: Http, url: str, folder: Path) -> None:
    if file := PartialFile.resume(folder):
        file.close()
        with suppress(JobError):  # The link may have expired since it served the file.
            if file.is_complete and not is_current(http, url, validators_of(file.remote)):
                file.discard()


def _bytes_so_far(folder: Path, options: DownloadOptions) -> PartialFile | None:
    file = None if options.spool else PartialFile.resume(folder)
    if file and (file.is_complete or file.remote.link in ("", options.link)):
        return file
    file = file or (PartialFile.resume(options.inherit_from) if options.inherit_from else None)
    if file is None:
        return None
    can_be_matched = file.remote.size and (options.checksums or file.remote.has_validator)
    if can_be_matched and not file.is_complete:
        return file
    file.close()
    return None


def _compare_the_start(source: RemoteFile, file: PartialFile) -> None:
    """Asked last, and a refusal is no objection, since a fresh link may work only once."""
    size = min(file.done, OVERLAP)
    with suppress(JobError), source.open(0, size, file.remote) as head:
        if head.is_range:
            compare(head, size, file)
