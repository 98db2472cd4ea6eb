import pytest

from app.jobs.awaiting import Waker
from tests.support.file_servers import file_server
from tests.support.getting import run_all


def run_to_the_end(home):
    run_all(home)
    while Waker(home.client().store).run_once():
        run_all(home)


@pytest.fixture
def settle(home):
    return lambda: run_to_the_end(home)


@pytest.fixture
def copy(home):
    """Return the folder's job as it ended."""

    def run(url=(), **options):
        [job] = home.client().submit_downloads(url, home.out, recursive=bool(url), **options)
        run_to_the_end(home)
        return home.client().job(job)

    return run


@pytest.fixture
def nginx():
    with file_server("nginx") as running:
        yield running
