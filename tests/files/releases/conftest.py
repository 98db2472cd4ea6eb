import pytest

from tests.files.releases.mod import Mod


@pytest.fixture
def mod(home, server):
    return Mod(home, server)
