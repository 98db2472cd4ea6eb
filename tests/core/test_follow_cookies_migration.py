import json
from pathlib import Path

import sqlalchemy as sa

from app.core import db
from tests.core.test_migrations import restore


def test_a_follow_loses_other_sites_cookies_and_keeps_its_file(any_home):
    restore(Path(__file__).parents[1] / "saved" / "0011.sql", any_home)
    cookies = [{"domain": d, "name": "a", "value": "1"} for d in (".site.test", ".bank.test")]
    secrets = {"access": {"cookies": cookies}, "cookies_file": "/c.txt"}
    database = db.Database(any_home.settings())
    with database.engine.begin() as connection:
        insert = """INSERT INTO follows (id, key, url, folder, is_guess, trusted, priority, options,
            secrets, from_now, state, every_s, rounds, failures, created_at)
            VALUES ('f', 'k', 'https://www.site.test/feed', '/out', true, true, 0, '{}',
            :secrets, false, '{}', 60, 0, 0, '2026-01-01 00:00:00')"""
        connection.execute(sa.text(insert), {"secrets": json.dumps(secrets)})
    database.close()
    [(stored,)] = any_home.sql("SELECT CAST(secrets AS TEXT) FROM follows WHERE id = 'f'")
    assert json.loads(stored) == {"access": {"cookies": cookies[:1], "cookies_file": "/c.txt"}}
