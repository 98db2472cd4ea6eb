import pytest

from app.core.errors import InputError
from app.files.releases.manifest import load_manifest

URL = "https://example.org/a.zip"


def load(asset=(), **keys):
    return load_manifest(
        {"releaseId": "r", "assets": [{"id": "a", "urls": [URL], **dict(asset)}], **keys}
    )


def test_an_asset_with_one_url_speaks_for_its_file():
    asset = {"urls": [{"url": URL, "md5": "a", "mirrors": ["m1"]}], "SHA-512": "b", "size": 0}
    manifest = load(asset | {"mirrors": "m2"})
    [file] = manifest.assets[0].files
    assert (file.checksums, file.size) == ({"md5": "a", "sha512": "b"}, 0)
    assert (file.mirrors, manifest.warnings()) == (["m1", "m2"], [])


@pytest.mark.parametrize(
    ("asset", "message"),
    [
        ({"urls": [URL, URL + "2"], "sha1": "a"}, "it has 2 URLs, so give sha1 with each"),
        ({"urls": [{"url": URL, "md5": "a"}], "md5": "b"}, "each have a md5, and the two differ"),
    ],
)
def test_a_checksum_that_cannot_be_applied_is_refused(asset, message):
    with pytest.raises(InputError, match=rf"assets\[0\]: .*{message}"):
        load(asset)


@pytest.mark.parametrize(
    ("asset", "keys", "said"),
    [
        ({"sha265": "x"}, {}, "did you mean 'sha256'?"),
        ({"sha384": "x"}, {}, "nothing was checked against it"),
        ({"urls": [{"url": URL, "checksum": "x"}]}, {}, "assets[0].urls[0], the key 'checksum'"),
        ({"md5": "x", "MD5": "y"}, {}, "'MD5' was ignored"),
        ({"targetDir": "x"}, {}, "did you mean 'targetDirectory'?"),
        ({"pasword": "s3cret"}, {}, "did you mean 'password'?"),
        ({"urls": [URL, URL + "2"], "size": 5}, {}, "'size' was ignored"),
        ({}, {"symbolicLink": [1]}, "did you mean 'symbolicLinks'?"),
        ({}, {"sha256": "x"}, "top level, the key 'sha256'"),
    ],
)
def test_a_key_that_was_probably_meant_to_count_is_a_warning(asset, keys, said):
    manifest = load(asset, **keys)
    [warning] = manifest.warnings()
    assert said in warning
    assert "s3cret" not in warning + repr(manifest)


def test_other_tools_keys_are_no_warning():
    asset = {"name": "A", "description": "", "urls": [{"id": "1", "url": URL}], "shared": True}
    links = [{"id": "1", "name": "L", "src": "Mod\\x", "dest": "Mods/x", "destRoot": "DCS"}]
    others = {"modId": 1, "modName": "m", "version": "1", "versionHash": "", "summary": "s"}
    manifest = load(asset, symbolicLinks=links, missionScripts=[], dependencies=[], **others)
    assert (manifest.warnings(), manifest.symbolic_links[0].src) == ([], "Mod/x")


@pytest.mark.parametrize("link", [{"src": "../x"}, {"dest": "/etc/x"}, {"dest": "."}])
def test_a_link_stays_inside_its_release_and_its_root(link):
    with pytest.raises(InputError, match=r"symbolicLinks\[0\]"):
        load(symbolicLinks=[{"src": "a", "dest": "b", "destRoot": "R"} | link])
