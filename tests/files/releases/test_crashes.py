"""kill -9 before each change to the disk and each commit, one after another."""

import os
import signal
import sys
import traceback
from itertools import count
from pathlib import Path

import pytest
from sqlalchemy import event

from app.client import Client
from app.files.releases import switch
from app.jobs.upkeep.reconciler import Reconciler
from tests.files.releases.mod import errors
from tests.files.releases.test_links import FILES, LINKS, listing

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")

CHANGES = {"os.rename", "os.link", "os.symlink", "os.remove", "os.rmdir", "os.mkdir"}


def is_killed(mod, step, action):
    """Run `action` in a process that dies before its `step`th change, if it makes that many."""
    engine = mod.store.db.engine
    engine.dispose()
    if pid := os.fork():
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        assert status in (0, -signal.SIGKILL)
        return bool(status)
    try:
        steps, me, exchange = count(), os.getpid(), switch.exchange

        def tick(*_):
            if os.getpid() == me and next(steps) == step:
                os.kill(me, signal.SIGKILL)

        sys.addaudithook(lambda name, _: name in CHANGES and tick())
        event.listen(engine, "commit", tick)
        switch.exchange = lambda *folders: tick() or exchange(*folders)
        action()
        os._exit(0)
    except BaseException:
        traceback.print_exc()
        os._exit(1)


def rescue(mod):
    mod.home.sql("UPDATE jobs SET lease_expires_at = created_at WHERE status = 'IN_PROGRESS'")
    Reconciler(mod.store, dispatcher=None).rescue()


@pytest.mark.parametrize("then", ["the same manifest", "the old manifest"])
def test_a_killed_update_leaves_one_whole_version(mod, then):
    def version(number):
        own = f"only-{number}"
        assets = [mod.asset(name, str(number), "f.txt") for name in ("a", own)]
        files = {"a/f.txt": str(number), f"{own}/f.txt": str(number), "a/mine": "mine"}
        return assets, files

    (old, old_files), (new, new_files) = version(1), version(2)
    mod.install(*old)
    (mod.root / "a/mine").write_text("mine")
    seen = set()
    for step in count():
        if then == "the same manifest":
            was_killed = is_killed(mod, step, lambda: mod.install(*new))  # noqa: B023
        else:  # Until the last job starts, this is the case above.
            mod.home.finish(mod.submit(*new))
            jobs = mod.client.jobs(kind="install", limit=1)
            was_killed = is_killed(mod, step, lambda: mod.finish(jobs))  # noqa: B023
        if not was_killed:
            break
        assert mod.files() in (old_files, new_files), step
        seen.add(mod.files() == new_files)
        rescue(mod)
        if then == "the same manifest":
            (old, old_files), (new, new_files) = (new, new_files), (old, old_files)
        assert errors(mod.install(*old)) == [], step
        assert (mod.files(), mod.differences()) == (old_files, {}), step
        assert len(os.listdir(mod.root)) == 2, step
    assert (seen, mod.files()) == ({False, True}, new_files)


@pytest.mark.parametrize("killed", [Client.enable, Client.disable])
@pytest.mark.parametrize("then", [Client.enable, Client.disable])
def test_either_command_finishes_what_a_killed_one_left(mod, killed, then):
    enable, disable = Client.enable, Client.disable
    Path("game").mkdir()
    mod.install(mod.asset("a", FILES), links=LINKS)
    enable(mod.client, "mod", {"GAME": "game"})
    expected = {enable: listing("game"), disable: {}}
    for step in count():
        (disable if killed is enable else enable)(mod.client, "mod")
        assert listing("game") != expected[killed]
        if not is_killed(mod, step, lambda: killed(mod.client, "mod")):
            break
        assert not mod.record().enabled or listing("game") == expected[enable], step
        then(mod.client, "mod")
        assert listing("game") == expected[then], step
        disable(mod.client, "mod")
        assert listing("game") == {}, step
    assert step > 5


def test_a_killed_removal_is_finished_by_the_next(mod):
    for step in count():
        mod.install(mod.asset("a", "a", "a.txt"), mod.asset("b", "b", "b.txt"))
        if not is_killed(mod, step, lambda: mod.client.remove("mod")):
            break
        mod.client.remove("mod")
        assert os.listdir(mod.home.out) == [], step
    assert step > 5
