import os
import shutil
from ctypes.util import find_library

import pytest

from tests.archives.support import Extractor


@pytest.fixture
def seven_zip():
    return shutil.which("7zz") or shutil.which("7z") or pytest.skip("missing: 7-Zip")


@pytest.fixture
def bare(tmp_path, monkeypatch):
    """A machine with neither 7-Zip nor libarchive."""
    monkeypatch.setenv("LIBARCHIVE", str(tmp_path / "absent.so"))  # For a child process
    return Extractor(tmp_path, "none", has_libarchive=False)


@pytest.fixture
def packaged(tmp_path, seven_zip):
    """A distribution's 7-Zip, which may lack RAR, and libarchive."""
    if not find_library("archive"):
        pytest.skip("missing: libarchive")
    return Extractor(tmp_path, seven_zip)


@pytest.fixture
def libarchive(tmp_path):
    if not find_library("archive"):
        pytest.skip("missing: libarchive")
    return Extractor(tmp_path, "none")


@pytest.fixture
def full(tmp_path):
    program = os.environ.get("TUGLINE_TEST_FULL_7ZIP")
    return Extractor(tmp_path, program or pytest.skip("missing: full 7-Zip"))


@pytest.fixture(params=["bare", "packaged"])
def either(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["libarchive", "full"])
def rar_reader(request):
    return request.getfixturevalue(request.param)
