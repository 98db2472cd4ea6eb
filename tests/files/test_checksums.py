"""A checksum is never ignored, wherever it was stated."""

import base64
import hashlib
from pathlib import Path

import pytest

from app.core.errors import InputError
from app.files.sums import parse_sums
from tests.support.getting import in_turn, named, saved
from tests.support.samples import SplitArchive, tree, under

DATA = b"the real thing"
SHA256, MD5 = hashlib.sha256(DATA).hexdigest(), hashlib.md5(DATA).hexdigest()


def digest(algorithm, data=DATA):
    return hashlib.new(algorithm, data).hexdigest()


def b64(algorithm):
    return base64.b64encode(hashlib.new(algorithm, DATA).digest()).decode()


def listing(text):
    Path("SUMS").write_text(text)
    return Path("SUMS")


@pytest.mark.parametrize("algorithm", ["md5", "sha1", "sha256", "sha512"])
@pytest.mark.parametrize("how", ["option", "bare", "fragment", "list"])
def test_a_wrong_file_is_refused_and_the_right_one_saved(get, home, server, algorithm, how):
    stated = digest(algorithm)
    url = server.add("/a.bin", b"an impostor") + f"#{algorithm}={stated}" * (how == "fragment")
    options = {
        "option": {"checksum": f"{algorithm.upper()}:{stated.upper()}"},
        "bare": {"checksum": stated},
        "list": {"checksums": listing(f"{stated}  a.bin\n")},
    }.get(how, {})
    assert get(url, **options)[0].error.code == "CHECKSUM_MISMATCH"
    assert tree(home.out) == {}
    server.add("/a.bin", DATA)
    assert saved(get(url, **options)[0]) == DATA


def test_each_of_one_files_checksums_counts(get, server):
    url = server.add("/a.bin", DATA)
    assert "md5" in get(url, checksum=[SHA256, "0" * 32])[0].error.message
    assert "md5" in get(url, sha256=SHA256, checksum="0" * 32)[0].error.message


def test_a_checksum_given_on_a_rerun_is_tested_against_the_saved_file(get, server):
    url = server.add("/a.bin", DATA)
    get(url)
    [job] = get(url, checksum=MD5)
    assert (saved(job), job.result["changed"], len(server.requests)) == (DATA, False, 1)
    assert get(url, checksum="0" * 32)[0].error.code == "CHECKSUM_MISMATCH"


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"checksum": "crc32:12345678"}, "one of md5"),
        ({"checksum": f"sha1:{MD5}"}, "40 hex digits"),
        ({"sha256": f"md5:{MD5}"}, "not a sha256"),
        ({"sha256": SHA256, "checksum": "0" * 64}, "two different"),
        ({"checksums": "absent"}, "Cannot read"),
    ],
)
def test_a_checksum_that_cannot_be_used_queues_nothing(get, home, server, options, complaint):
    with pytest.raises(InputError, match=complaint):
        get(server.url("/a.bin"), **options)
    assert home.client().jobs() == []


@pytest.mark.parametrize(
    "header",
    [
        {"Repr-Digest": f"unknown=:AA==:, sha-256=:{b64('sha256')}:"},
        {"Content-Digest": f"sha-512=:{b64('sha512')}:"},
        {"Digest": f"SHA={b64('sha1')}"},
        {"Content-MD5": b64("md5")},
        {"x-goog-hash": f"crc32c=AAAAAA==, md5={b64('md5')}"},
        {"X-Checksum-Sha256": SHA256},
        {"x-amz-checksum-sha256": b64("sha256")},
    ],
    ids=lambda header: next(iter(header)),
)
def test_the_servers_own_digest_catches_damage(get, server, header):
    answers = (
        lambda r: r.serve(DATA[::-1], headers=header),
        lambda r: r.serve(DATA, headers=header),
    )
    [job] = get(server.route("/a.bin", in_turn(*answers)))
    assert (saved(job), job.attempt) == (DATA, 2)


@pytest.mark.parametrize(
    "header",
    [
        {"Content-MD5": "not a digest"},
        {"x-amz-checksum-sha256": f"{b64('sha256')}-3"},
        {"x-goog-hash": f"md5={b64('md5')}", "x-goog-stored-content-encoding": "gzip"},
    ],
)
def test_a_digest_that_is_not_of_the_file_refuses_nothing(get, server, header):
    assert saved(get(server.add("/a.bin", b"other", headers=header))[0]) == b"other"


@pytest.mark.parametrize(
    "line",
    [
        f"{SHA256}  my file.iso",
        f"{SHA256} *./my file.iso\r",
        f"\u00a0{SHA256.upper()}\tmy file.iso ",
        f"SHA256 (my file.iso) = {SHA256}",
        f"SHA2-256(my file.iso)= {SHA256}",
        f"SHA256          {SHA256.upper()}       .\\my file.iso",
        f'"SHA256","{SHA256}","my file.iso"',
        f"my file.iso: {SHA256}",
        f"| my file.iso | `{SHA256}` |",
        "-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA512\n\n"
        f"# my file.iso: 5 bytes\n{SHA256}  my file.iso\n-----BEGIN PGP SIGNATURE-----\n{MD5}",
    ],
)
def test_lists_are_read_as_tools_and_people_write_them(line):
    assert parse_sums(line, "SUMS") == {"my file.iso": {"sha256": SHA256}}


@pytest.mark.parametrize(
    "bad", [f"{SHA256[:-1]}  b", f"BLAKE2b (b) = {SHA256 * 2}", f"{'0' * 64} a"]
)
def test_a_bad_line_of_a_list_is_named(bad):
    with pytest.raises(InputError, match="Line 2 of SUMS"):
        parse_sums(f"{SHA256}  a\n{bad}\n", "SUMS")


def test_a_list_at_a_url_covers_volumes_namesakes_and_files_that_the_server_names(
    get, home, server
):
    archive = SplitArchive(server)
    files = {"2023/data.csv": b"23", "2024/data.csv": b"24", "late.bin": DATA}
    files |= {path[1:]: data for path, data in zip(archive.paths, archive.volumes, strict=True)}
    sums = "".join(f"{digest('sha1', data)}  {name}\n" for name, data in files.items())
    late = (lambda r, data=data: r.serve(data, headers=named("late.bin")) for data in (b"no", DATA))
    urls = [
        *(server.add(f"/pub/{name}", files[name]) for name in list(files)[:2]),
        server.route("/dl", in_turn(*late)),
        server.add("/README.txt", "read me"),
        *archive.urls,
    ]
    jobs = get(urls, checksums=server.add("/SHA1SUMS", sums))
    assert tree(home.out) == under("t", archive.files) | {
        "data.csv": b"23",
        "data (2024).csv": b"24",
        "late.bin": DATA,
        "README.txt": b"read me",
    }
    assert [j.name for j in jobs if "NOT_VERIFIED" in str(j.warnings)] == ["README.txt"]


def test_a_list_that_does_not_settle_the_matter_is_refused(get, server):
    url = server.url("/a.bin")
    with pytest.raises(InputError, match=r"no checksum for a\.bin"):
        get(url, checksums=listing(f"{MD5}  b.bin"))
    with pytest.raises(InputError, match="lists both"):
        get(url, checksums=listing(f"{MD5}  x/a.bin\n{'0' * 32}  y/a.bin"))
    with pytest.raises(InputError, match="404"):
        get(url, checksums=server.url("/SUMS"))


def test_a_strangers_list_is_a_public_url(get, server):
    with pytest.raises(InputError, match="not an http"):
        get(server.url("/a.bin"), checksums=listing(MD5), trusted=False)
    with pytest.raises(InputError, match="Cannot read the list"):
        get(server.url("/a.bin"), checksums=server.add("/SUMS", MD5), trusted=False)
    assert server.requests == []


@pytest.mark.parametrize("heading", ["SHA256 hash of", "SHA256 hash of file", "SHA256-Hash von"])
@pytest.mark.parametrize("separator", ["", " "])
def test_certutil_names_each_file_above_its_sum(heading, separator):
    digests = {name: hashlib.sha256(name.encode()) for name in ("a b.bin", "c.bin")}
    text = "".join(
        f"{heading} {name}:\r\n{digest.digest().hex(' ').replace(' ', separator)}\r\n"
        "CertUtil: -hashfile command completed successfully.\r\n"
        for name, digest in digests.items()
    )
    assert parse_sums(text, "sums") == {n: {"sha256": d.hexdigest()} for n, d in digests.items()}
