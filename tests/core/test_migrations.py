import importlib
import json
import shutil
import sqlite3
import sys
from contextlib import closing
from itertools import product
from pathlib import Path

import psycopg
import pytest
import sqlalchemy as sa
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.migration import MigrationContext

from app.core import db
from app.jobs.models import Job, JobSecret, Status
from app.jobs.upkeep.reconciler import Reconciler

SAVED = sorted((Path(__file__).parents[1] / "saved").glob("*.sql"))
FULL_TEXT = ("fic_words", "fic_indexed", "saved_words")
SHARED_COLUMNS = [
    *("id", "release_id", "release_asset_id", "target_directory", "status", "progress_percent"),
    *("attempt", "max_attempts", "next_attempt_after", "created_at"),
]


def model_modules():
    root = Path(db.__file__).parents[2]
    paths = (path for path in root.glob("app/**/*.py") if "__tablename__ =" in path.read_text())
    return [".".join(path.relative_to(root).with_suffix("").parts) for path in paths]


def without_a_schema(home):
    if not home.settings().sqlite_file:
        with psycopg.connect(home.env["TUGLINE_DATABASE_URL"]) as connection:
            connection.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")


def test_models_can_be_imported_while_another_thread_runs_a_query(home):
    """Lanes load lazily, and a query configures whichever mappers exist at that moment."""
    script = """
import importlib, sys
from sqlalchemy.orm import configure_mappers
from app.core.db import Base
declare = Base.__init_subclass__.__func__
Base.__init_subclass__ = classmethod(lambda cls: (declare(cls), configure_mappers()))
for name in sys.argv[1:]:
    importlib.import_module(name)
"""
    done = home.execute([sys.executable, "-c", script, *model_modules()]).wait()
    assert done.returncode == 0, done


def test_the_migrations_produce_the_models_schema(any_home):
    for name in model_modules():
        importlib.import_module(name)
    with any_home.client().store.db.engine.connect() as connection:
        # The full-text index is each database's own, and has no model.
        options = {
            "include_name": lambda name, *_: (
                not (name or "").startswith(("fic_words", "saved_words"))
            )
        }
        context = MigrationContext.configure(connection, opts=options)
        assert compare_metadata(context, db.Base.metadata) == []
        for view, extra in (("download_queue", "url"), ("extract_queue", "archive_path")):
            columns = sa.inspect(connection).get_columns(view)
            assert [column["name"] for column in columns] == [*SHARED_COLUMNS, extra]


def test_processes_that_migrate_at_once_do_no_harm(any_home):
    without_a_schema(any_home)
    commands = [any_home.spawn("jobs", "--json") for _ in range(3)]
    assert [command.wait().jobs for command in commands] == [[], [], []]
    assert len(any_home.sql("SELECT * FROM alembic_version")) == 1


def test_a_database_newer_than_the_code_is_refused(any_home):
    any_home.sql("UPDATE alembic_version SET version_num = '9999'")
    done = any_home.run("jobs")
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "schema 9999, newer than this Tugline's" in done.stderr


def restore(dump, home):
    """Put a saved database in place, at its own revision. Return the rows of each table."""
    original = home.folder / "saved.db"
    with closing(sqlite3.connect(original)) as connection:
        connection.executescript(dump.read_text())
    source, tables = sa.create_engine(f"sqlite:///{original}", poolclass=sa.NullPool), sa.MetaData()
    with source.connect() as connection:
        # The full-text index is each database's own, and is built again where it is missing.
        tables.reflect(connection, only=lambda name, _: not name.startswith(FULL_TEXT))
        rows = {t: connection.execute(t.select()).mappings().all() for t in tables.sorted_tables}
    del rows[tables.tables["alembic_version"]]
    without_a_schema(home)
    database = db.Database(home.settings())
    if database.is_sqlite:
        shutil.copy(original, home.path / "tugline.db")
    else:
        config = Config()
        config.set_main_option("script_location", str(db.migrations_dir()))
        with database.engine.begin() as connection:
            config.attributes["connection"] = connection
            command.upgrade(config, dump.stem)
            connection.execute(sa.text("SET LOCAL timezone = 'UTC'"))
            for table, saved in rows.items():
                if saved:
                    connection.execute(table.insert(), list(map(dict, saved)))
            for (sequence,) in connection.execute(sa.text("SELECT sequencename FROM pg_sequences")):
                connection.execute(sa.text("SELECT setval(:name, 1000)"), {"name": sequence})
    database.close()
    return {table.name: len(saved) for table, saved in rows.items()}


@pytest.fixture
def with_a_later_migration(tmp_path, monkeypatch):
    """Rebuilds `jobs`, the kind of change that can silently delete its children on SQLite."""
    folder = shutil.copytree(db.migrations_dir(), tmp_path / "migrations")
    head = max(path.name[:4] for path in folder.glob("versions/0*.py"))
    (folder / "versions" / "0999_later.py").write_text(
        f"""import sqlalchemy as sa
from alembic import op
revision, down_revision = "0999", "{head}"
def upgrade():
    inspector = sa.inspect(op.get_bind())
    views = {{name: inspector.get_view_definition(name) for name in inspector.get_view_names()}}
    for name in views:
        op.execute(f"DROP VIEW {{name}}")
    with op.batch_alter_table("jobs") as jobs:
        jobs.alter_column("name", nullable=True)
    for name, sql in views.items():
        op.execute(sql if sql.startswith("CREATE") else f"CREATE VIEW {{name}} AS {{sql}}")
"""
    )
    monkeypatch.setattr(db, "migrations_dir", lambda: folder)


@pytest.mark.parametrize("later", [False, True], ids=["to head", "past a table rebuild"])
@pytest.mark.parametrize("dump", SAVED, ids=lambda path: path.stem)
def test_a_saved_database_opens_whole(any_home, dump, later, request):
    counts = restore(dump, any_home)
    if later:
        request.getfixturevalue("with_a_later_migration")
    client = any_home.client()
    expected = json.loads(dump.with_suffix(".json").read_text())
    found = [job.model_dump(mode="json") for job in client.jobs()]
    for job in expected:
        if "files" in job["result"] and job["kind"] == "media":  # 0004 stored neither of these.
            job["result"] = {"sizes": [None], "subtitles": []} | job["result"]
    assert [{key: job[key] for key in expected[0]} for job in found] == expected
    assert {(job["kind"], job["status"]) for job in expected} >= set(
        product(("download", "extract", "media", "fic"), Status)
    )
    for table, count in counts.items():
        assert any_home.sql(f"SELECT count(*) FROM {table}") == [(count,)], table
    with client.store.db.read() as session:
        extractions = sa.select(JobSecret.data).join(Job).where(Job.kind == "extract")
        secrets = session.scalars(extractions).all()
    assert [(s["passwords"], "password" in s) for s in secrets] == [(["saved"], False)] * 4
    assert counts["fic_recs"] == counts["fic_notes"] == 1
    assert client.config("ao3_queue_cooldown_ms") == 90000

    any_home.sql("UPDATE jobs SET lease_expires_at = created_at WHERE status = 'IN_PROGRESS'")
    Reconciler(client.store, dispatcher=None).rescue()
    assert client.jobs(status="IN_PROGRESS") == []
