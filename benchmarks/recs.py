"""Searching a large library of recs."""

import os
import random
import time
from functools import partial
from itertools import accumulate

from sqlalchemy import text

import tugline
from app.core.db import Database
from app.fics.details import RATINGS, Fic
from app.fics.recs import library, search, servers
from app.fics.recs.search import Query
from benchmarks.bench import Bench, report, require

RECS = 30_000

# Words and tags follow Zipf's law, so the commonest are in most recs.
_WORDS = [f"word{n}" for n in range(20_000)]
_TAGS = [f"Tag{n} Trope{n % 50}" for n in range(5000)]
_SHIPS = [
    "Castiel/Dean Winchester",
    "Dean Winchester & Sam Winchester",
    "Eileen Leahy/Sam Winchester",
]
_QUERIES = {
    "a word in every rec": Query(server_id=1, text="word0"),
    "two common words": Query(server_id=1, text="tag0, tag1"),
    "a phrase": Query(server_id=1, text='"tag2 trope2"'),
    "a rare word": Query(server_id=1, text="word900"),
    "filters": Query(server_id=1, tags="tag0", excluded="tag1", rating="Mature", min_words=9000),
    "no words": Query(server_id=1),
    "either of two words, by kudos": Query(server_id=1, text="tag0 OR tag1", sort="kudos"),
    "the server's ship, in most recs": Query(server_id=1, text="Destiel"),
    "a pairing, less a warning": Query(server_id=1, tags="Cas/Dean", excluded="tag1, F/M"),
}


def rec_search(bench: Bench) -> None:
    """On SQLite, or on the empty PostgreSQL database that BENCHMARK_DATABASE_URL names."""
    url = os.environ.get("BENCHMARK_DATABASE_URL")
    where = {"database_url": url} if url else {}
    with bench.scratch() as home, tugline.connect(home=home, **where) as client:
        db = client.store.db
        _fill(db)
        for name, query in _QUERIES.items():
            [ms] = bench.medians(partial(_search_ms, db, query))
            report(f"Search of {RECS:,} recs, {name}", f"{ms:.0f} ms", "< 100 ms", ms < 100)


def _search_ms(db: Database, query: Query) -> float:
    started = time.perf_counter()
    with db.read() as session:
        require(len(search.search(session, query, 0, 10).recs) == 10, "a page was not filled")
    return 1000 * (time.perf_counter() - started)


def _fill(db: Database) -> None:
    dice, zipf = random.Random(0), list(accumulate(1 / n for n in range(1, len(_WORDS) + 1)))

    def some(pool: list[str], count: int) -> list[str]:
        return dice.choices(pool, cum_weights=zipf[: len(pool)], k=count)

    with db.write() as session:
        servers.configure(session, 1, ship_rule={"preset": "Dean/Cas"})
    for start in range(1, RECS, 500):
        with db.write() as session:
            for number in range(start, start + 500):
                work = {
                    "type": "work",
                    "url": f"https://archiveofourown.org/works/{number}",
                    "title": " ".join(some(_WORDS, 4)),
                    "authors": [f"writer{number % 7000}"],
                    "summary": " ".join(some(_WORDS, 70)),
                    "freeforms": some(_TAGS, 25),
                    "relationships": some(_SHIPS, 2),
                    "kudos": dice.randrange(5000),
                    "rating": dice.choice(RATINGS),
                    "words": dice.randrange(100_000),
                }
                library.index(
                    session, library.create(session, 1, Fic.model_validate(work), db.now())
                )
    if not db.is_sqlite:
        with db.write() as session:
            session.execute(text("ANALYZE"))  # As autovacuum would, within a minute.
