"""Runs the benchmarks that are named, or all of them, and prints a line for each figure."""

import argparse
import os
import platform
import sys
import time
from collections.abc import Callable

from benchmarks import (
    dashboard,
    engine,
    fics,
    folders,
    follows,
    lists,
    media,
    playlist,
    recs,
    releases,
    saved_files,
)
from benchmarks.bench import Bench, WrongOutput, open_bench, report

BENCHMARKS: dict[str, Callable[[Bench], None]] = {
    function.__name__.replace("_", "-"): function
    for function in (
        *(lists.https_list, lists.nginx_list, lists.one_file),
        *(folders.folder, folders.folder_growth),
        *(lists.long_list, lists.long_release),
        *(releases.assets, releases.big_file, releases.small_files, releases.memory),
        *(media.hls, media.dash, playlist.playlist, media.browser, fics.parse, recs.rec_search),
        *(engine.latency, engine.backlog, engine.workers),
        *(engine.start_up, engine.idle, engine.recovery, dashboard.dashboard),
        *(follows.follows, saved_files.saved_files),
        *(releases.assets_growth, media.hls_growth),
        *(playlist.playlist_growth, engine.backlog_growth),
    )
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/benchmark", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
    parser.add_argument("--runs", type=int, default=3, help="of each contender (default: 3)")
    parser.add_argument(
        "--scale", type=float, default=1, help="shrinks the inputs, such as 0.05 for a trial run"
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(BENCHMARKS):
        parser.error(f"no benchmark is called {', '.join(unknown)}")
    os.environ["no_proxy"] = "*"
    print(
        f"Python {platform.python_version()}, {os.cpu_count()} cores, medians of {arguments.runs}"
    )
    status = 0
    with open_bench(arguments.runs, arguments.scale) as bench:
        for name in arguments.names or BENCHMARKS:
            started = time.monotonic()
            try:
                BENCHMARKS[name](bench)
            except (WrongOutput, FileNotFoundError, ImportError) as error:
                report(name, f"FAILED: {error}")
                status = 1
            print(f"[{name} took {time.monotonic() - started:.0f} s]", file=sys.stderr)
    return status


if __name__ == "__main__":
    sys.exit(main())
