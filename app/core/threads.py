"""Background threads that are used again, so that a small download need not start one."""

import os
import threading
from collections.abc import Callable
from queue import Empty, SimpleQueue

_IDLE_S = 2.0

_Work = Callable[[], object]
_idle: list[SimpleQueue[_Work]] = []  # The inbox of each thread that has nothing to do.
os.register_at_fork(after_in_child=_idle.clear)


def in_background(work: _Work) -> None:
    """Start at once. Unlike a `ThreadPoolExecutor`'s, a blocked thread does not delay the exit."""
    try:
        inbox = _idle.pop()
    except IndexError:
        inbox = SimpleQueue()
        threading.Thread(target=_serve, args=(inbox,), daemon=True).start()
    inbox.put(work)


def _serve(inbox: SimpleQueue[_Work]) -> None:
    work: _Work | None = inbox.get()
    while work:
        work()
        del work  # It may hold a large buffer.
        work = _wait_for_work(inbox)


def _wait_for_work(inbox: SimpleQueue[_Work]) -> _Work | None:
    _idle.append(inbox)
    try:
        return inbox.get(timeout=_IDLE_S)
    except Empty:
        try:
            _idle.remove(inbox)
        except ValueError:
            return inbox.get()  # A caller took this thread just now.
        return None
