from datetime import timedelta

import pytest

from app.core.db import Database
from tests.follows.following import Podcast


@pytest.fixture
def podcast(server):
    return Podcast(server)


class Clock:
    def __init__(self):
        self.ahead = timedelta()

    def advance(self, **time):
        self.ahead += timedelta(**time)


@pytest.fixture
def clock(monkeypatch):
    """Moves the database's time in this process."""
    clock, now = Clock(), Database.now
    monkeypatch.setattr(Database, "now", lambda db: now(db) + clock.ahead)
    return clock
