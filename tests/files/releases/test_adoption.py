"""Releases that were installed before there were records of them."""

import json
import runpy
from datetime import timedelta
from pathlib import Path

from alembic.migration import MigrationContext
from alembic.operations import Operations
from sqlalchemy import inspect, select, text

from app.core.db import migrations_dir
from app.files.releases.models import Release
from app.jobs.models import Job
from app.results.publish import stamps_below
from tests.core.test_migrations import SAVED, restore
from tests.files.releases.mod import Mod, errors
from tests.support.samples import SplitArchive, tree, zipped


def upgrade(home):
    """From the revision before the records, with the jobs as they are."""
    with home.client().store.db.write() as session:
        connection = session.connection()
        connection.execute(text("ALTER TABLE extracts ADD COLUMN published JSON"))
        jobs = select(Job.id, Job.target_directory).filter_by(kind="extract")
        for job_id, folder in connection.execute(jobs).all():
            published = json.dumps(stamps_below(Path(folder)))
            change = text("UPDATE extracts SET published = :published WHERE job_id = :id")
            connection.execute(change, {"published": published, "id": job_id})
        tables = "folder_writers release_links release_downloads release_pieces releases"
        for table in tables.split():
            connection.execute(text(f"DROP TABLE {table}"))
        connection.execute(text("DELETE FROM saved_sources"))
        with Operations.context(MigrationContext.configure(connection)) as operations:
            runpy.run_path(str(migrations_dir() / "versions/0011_installs.py"))["upgrade"]()
            known = {column["name"] for column in inspect(connection).get_columns("releases")}
            for later in Release.__table__.columns:
                if later.name not in known:
                    operations.add_column("releases", later._copy())


def test_a_saved_databases_releases_are_on_record(any_home):
    restore(SAVED[0], any_home)
    found = {r.id: (r.state, r.files, r.size) for r in any_home.client().releases()}
    assert found.pop("r1") == ("installed", 1, 4)
    assert found == dict.fromkeys(["r2", "r3", "r4", "r5"], ("incomplete", 0, 0))


def test_an_adopted_release_is_verified_repaired_updated_and_removed(any_home, server):
    mod = Mod(any_home, server)
    steady = [
        {"id": "set", "urls": SplitArchive(server).urls, "targetDirectory": "deep/er"},
        {"id": "nameless", "urls": [server.add("/download", zipped({"n": "n"}))]},
        mod.asset("file", "f", "f.txt", targetDirectory="."),
    ]
    mod.install(*steady, mod.asset("a", {"v": "1", "old": "1"}))
    whole = tree(mod.root)
    upgrade(any_home)
    mod.client.prune(timedelta(0))
    assert (mod.record().folder, mod.record().files) == (str(mod.root), len(whole))
    assert mod.differences() == {}

    for path in ("deep/er/read me.txt", "nameless/n", "f.txt"):
        (mod.root / path).write_text("damaged")
    assert errors(mod.repair()) == []
    assert (tree(mod.root), len(mod.fetched())) == (whole, 5)
    mod.install(*steady, newer := mod.asset("a", {"v": "2"}))
    assert (tree(mod.root / "a"), mod.fetched()) == ({"v": b"2"}, newer["urls"])
    mod.client.remove("mod")
    assert not mod.root.exists()


def test_a_folder_inside_a_release_may_have_its_name(mod):
    mod.install(mod.asset("a", {"a": "a"}), mod.asset("b", {"b": "b"}, targetDirectory="x/mod/b"))
    upgrade(mod.home)
    assert (mod.record().folder, mod.record().files) == (str(mod.root), 2)


def test_jobs_that_were_waiting_finish_their_release(mod):
    jobs = mod.submit(mod.asset("a", {"a": "a"}), mod.asset("b", {"b": "b"}))
    mod.finish(jobs[:3])
    upgrade(mod.home)
    assert (mod.record().state, mod.differences()) == ("incomplete", {"b": "missing"})
    mod.finish(jobs)
    assert (mod.record().state, mod.files()) == ("installed", {"a/a": "a", "b/b": "b"})
