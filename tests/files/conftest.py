import pytest

from tests.support.getting import run_all


@pytest.fixture
def get(home):
    """Return the jobs as they ended, and after them any that they added."""

    def run(urls, **options):
        client = home.client()
        ids = [job.id for job in client.submit_downloads(urls, home.out, **options)]
        run_all(home)
        children = [child for id_ in ids for child in client.job(id_).children]
        return [client.job(id_) for id_ in dict.fromkeys([*ids, *children])]

    return run
