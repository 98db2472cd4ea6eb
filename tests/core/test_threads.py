import threading
from queue import SimpleQueue

from app.core import threads
from tests.support.wait import wait_for


def test_a_blocked_thread_holds_up_no_other_work_and_a_free_one_is_used_again(monkeypatch):
    monkeypatch.setattr(threads, "_idle", [])
    monkeypatch.setattr(threads, "_IDLE_S", 60)
    ran, go_on = SimpleQueue(), threading.Event()
    threads.in_background(go_on.wait)
    for _ in range(2):
        threads.in_background(lambda: ran.put(threading.current_thread()))
        wait_for(lambda: threads._idle)
    go_on.set()
    assert ran.get() is ran.get()


def test_an_idle_thread_ends(monkeypatch):
    monkeypatch.setattr(threads, "_idle", [])
    monkeypatch.setattr(threads, "_IDLE_S", 0.001)
    ran = SimpleQueue()
    for _ in range(200):  # Some are given their work just as they time out.
        threads.in_background(lambda: ran.put(threading.current_thread()))
        last = ran.get(timeout=30)
    last.join(30)
    assert not last.is_alive()
