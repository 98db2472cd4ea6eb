import gc
import os
import re
from pathlib import Path

import pytest

from tests.support.home import Home
from tests.support.postgres import Postgres, find_postgres
from tests.support.server import Server

_OURS = r"TUGLINE_(?!CORPUS|TEST_)|AO3_|PARSEQUEUE_|EXTRACTION_|DISCORD_|CELERY_|\w+_proxy$"


def pytest_configure():
    """The developer's own settings and proxies must not reach a test."""
    for name in [name for name in os.environ if re.match(_OURS, name, re.IGNORECASE)]:
        del os.environ[name]


def pytest_make_parametrize_id(val, argname):
    """Packed bytes hold the time, and every process must come to the same names."""
    return argname if isinstance(val, bytes) else None


def pytest_collection_finish():
    """Or every full collection of garbage would walk all the modules and tests."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Where everything is meant to be installed, a missing tool is a failure."""
    report = yield
    if (
        report.skipped
        and os.environ.get("TUGLINE_TEST_STRICT")
        and "missing: " in str(report.longrepr)
    ):
        report.outcome = "failed"
        report.longrepr = str(report.longrepr[-1])
    return report


@pytest.fixture(autouse=True)
def _away_from_dotenv(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def server():
    with Server() as running:
        yield running


@pytest.fixture
def home(tmp_path):
    made = Home(tmp_path)
    yield made
    made.close()


@pytest.fixture(scope="session")
def postgres():
    if not find_postgres():
        pytest.skip("missing: PostgreSQL")
    with Postgres("-F") as running:
        yield running


@pytest.fixture(params=["sqlite", "postgresql"])
def any_home(request, tmp_path):
    """`home`, once on each database."""
    postgres = request.param == "postgresql" and request.getfixturevalue("postgres")
    made = request.getfixturevalue("home")
    if postgres:
        made.env["TUGLINE_DATABASE_URL"] = postgres.new_migrated_database()
    return made


@pytest.fixture(scope="session")
def corpus():
    if not os.environ.get("TUGLINE_CORPUS"):
        pytest.skip("TUGLINE_CORPUS does not name a folder of real samples")
    return Path(os.environ["TUGLINE_CORPUS"])
