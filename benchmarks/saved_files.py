"""How long one page of the record of saved files takes, at a million files."""

import random
import time
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

import tugline
from app.results import record
from app.results.policy import FileState
from benchmarks.bench import Bench, report, require

_FILES = 1_000_000
_IN_A_SOURCE = 1000
_PAGE = 100


def saved_files(bench: Bench) -> None:
    count = max(bench.sized(_FILES), 2 * _IN_A_SOURCE)
    with bench.scratch() as folder, tugline.connect(home=folder / "home") as client:
        _fill(client, folder, count)
        pages: dict[str, dict[str, Any]] = {
            "newest": {},
            "oldest": {"before": _PAGE + 1},
            "a small folder": {"folder": folder / "set0"},
            "the whole folder": {"folder": folder},
            "a common word": {"search": "texture"},
            "a rare word": {"search": "first"},
            "a common word in a small folder": {"search": "texture", "folder": folder / "set0"},
            "two prefixes": {"search": "te 1"},
        }
        for name, page in pages.items():
            [took] = bench.medians(partial(_time_page, client, page))
            work = f"A page of {count:,} saved files: {name}"
            report(work, f"{took * 1000:.0f} ms", "100 ms", took < 0.1)


def _fill(client: "tugline.Client", folder: Path, count: int) -> None:
    choose = random.Random(1)
    words = ["".join(choose.choices("abcdeghijklmnopqrstuvwxyz", k=7)) for _ in range(20_000)]
    db, state = client.store.db, FileState("1-0-0", "xxh3:0")
    for number in range(count // _IN_A_SOURCE):
        source = record.Source(str(number), str(folder), title=None if number else "first")
        names = (f"texture {choose.choice(words)} {n}.dds" for n in range(_IN_A_SOURCE))
        states = {f"{folder}/set{number}/{name}": state for name in names}
        with db.write() as session:
            record.store_source(session.connection(), source)
            record.add_files(session.connection(), source, states, (), db.now())


def _time_page(client: "tugline.Client", page: dict[str, Any]) -> float:
    # The rows have no files. Looking for each still costs its system call.
    with mock.patch("os.path.lexists", lambda path: not Path(path).exists()):
        started = time.perf_counter()
        found = client.files(limit=_PAGE, **page)
        took = time.perf_counter() - started
    require(len(found) == _PAGE, f"the page has {len(found)} files")
    return took
