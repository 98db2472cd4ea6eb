import pytest

from tests.fics.stand_in import Ao3, Members


@pytest.fixture
def ao3(server, home):
    return Ao3(server, home)


@pytest.fixture
def members(home, ao3):
    return Members(home)


@pytest.fixture
def fetch(home, ao3):
    """Submit a link and run one attempt."""
    return lambda url, **options: home.work(home.client().submit_fics(url, **options)[0])
