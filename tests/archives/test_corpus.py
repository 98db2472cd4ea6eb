import hashlib
import json
import os
import subprocess
from pathlib import Path

import pytest

from app.core.errors import JobError, PermanentError

NEED_FULL_SEVEN_ZIP = {"rar4-solid", "rar5-aes"}


def cases(corpus):
    folder = corpus / "archives"
    for case in json.loads((folder / "expected.json").read_text())["cases"]:
        volumes = {Path(path).name: (folder / path).read_bytes() for path in case["volumes"]}
        yield case, volumes


def describe(root):
    tree = []
    for path in root.rglob("*"):
        item = {"path": str(path.relative_to(root)), "type": "dir"}
        if path.is_symlink():
            item |= {"type": "symlink", "target": os.readlink(path)}
        elif path.is_file():
            data = path.read_bytes()
            item |= {"type": "file", "size": len(data), "sha256": hashlib.sha256(data).hexdigest()}
        tree.append(item)
    return by_path(tree)


def has_rar_decoder(program):
    """Some distributions' packages have one."""
    return program != "none" and b" Rar3" in subprocess.check_output([program, "i"])


def by_path(tree):
    return {item["path"]: item for item in tree}


@pytest.mark.parametrize("machine", ["bare", "packaged", "libarchive", "full"])
def test_every_real_archive_gives_its_tree_or_says_what_to_install(corpus, machine, request):
    extractor = request.getfixturevalue(machine)
    refusals = {}
    for case, volumes in cases(corpus):
        shuffled = dict(reversed(volumes.items()))
        try:
            extractor(shuffled, password=case["password"], encoding=case["name_encoding"])
        except PermanentError as error:
            refusals[case["id"]] = (error.code, "install" in error.message)
        else:
            assert describe(extractor.out) == by_path(case["tree"]), case["id"]
    refused = {
        "bare": {case["id"] for case, _ in cases(corpus) if case["id"].startswith("rar")},
        "packaged": set() if has_rar_decoder(extractor.seven_zip) else NEED_FULL_SEVEN_ZIP,
        "libarchive": NEED_FULL_SEVEN_ZIP,
        "full": set(),
    }[machine]
    assert refusals == dict.fromkeys(refused, ("UNSUPPORTED_FORMAT", True))


def test_legacy_encodings_of_real_archives_are_guessed(corpus, bare):
    legacy = [(case, volumes) for case, volumes in cases(corpus) if case["name_encoding"]]
    assert legacy
    for case, volumes in legacy:
        result = bare(volumes)
        assert (result.encoding, result.encoding_guessed) == (case["name_encoding"], True)
        assert describe(bare.out) == by_path(case["tree"])


@pytest.mark.parametrize("machine", ["libarchive", "full"])
def test_a_real_set_names_whichever_volume_is_missing(corpus, machine, request):
    extractor = request.getfixturevalue(machine)
    sets = [volumes for _, volumes in cases(corpus) if len(volumes) > 1]
    assert sets
    for volumes in sets:
        for absent in volumes:
            error = extractor.error({name: volumes[name] for name in volumes if name != absent})
            assert error.code == "MISSING_VOLUME", absent
            assert error.message.startswith(f"{absent} is missing")


@pytest.mark.parametrize("machine", ["libarchive", "full"])
def test_a_real_archive_cut_short_never_gives_another_tree(corpus, machine, request):
    extractor = request.getfixturevalue(machine)
    for case, volumes in cases(corpus):
        name, data = list(volumes.items())[-1]
        for length in (len(data) // 3, len(data) * 2 // 3, len(data) - 1):
            try:
                extractor(volumes | {name: data[:length]}, password=case["password"])
            except JobError:
                continue
            # Only padding was lost.
            assert not any(data[length:]), (case["id"], length)
            assert describe(extractor.out) == by_path(case["tree"])


def test_odd_real_archives_come_out_as_bsdtar_or_seven_zip_gives_them(corpus, full):
    folder = corpus / "archives-refused"
    expected = json.loads((folder / "expected.json").read_text())
    assert expected
    for case in expected:
        volumes = {name: (folder / name).read_bytes() for name in case["volumes"]}
        found = {
            name: data if isinstance(data, str) else hashlib.sha256(data).hexdigest()
            for name, data in full.files(volumes, keep_links=True).items()
        }
        assert found == case["tree"], case["volumes"]
