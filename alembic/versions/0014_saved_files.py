"""The record of saved files, filled from the jobs, follows and releases that are still known.

Only the files of releases have digests. The others are known by size and time until next saved.
"""

import hashlib
import json
import os
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"

_SERIAL = sa.BigInteger().with_variant(sa.Integer, "sqlite")
_PATH = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|\d+|[^\W\d_\u3040-\u30ff\u3400-\u9fff]+")
_SHAPING = {"encoding", "keep_in", "keep_links", "nested", "strip_components"}
_INDEX = "INSERT INTO saved_words (rowid, words) VALUES (new.id, new.words)"
_UNINDEX = (
    "INSERT INTO saved_words (saved_words, rowid, words) VALUES ('delete', old.id, old.words)"
)


@dataclass
class Source:
    key: str
    folder: str
    saved_at: datetime
    files: dict[str, list[str | None]] = field(default_factory=dict)  # Stamps and digests.
    name: str | None = None
    url: str | None = None
    title: str | None = None
    collection: str | None = None
    details: dict[str, Any] = field(default_factory=dict)
    job_id: str | None = None
    was_written: bool = True


def upgrade() -> None:
    _create_tables()
    fill()
    op.drop_column("extracts", "published")
    op.drop_index("ix_media_requests_saved_key", "media_requests")
    op.drop_column("media_requests", "saved_key")
    removing = sa.Column("is_removing", sa.Boolean, nullable=False, server_default=sa.false())
    op.add_column("releases", removing)


def _create_tables() -> None:
    def required(name: str, type_: Any = sa.Text, **more: Any) -> sa.Column[Any]:
        return sa.Column(name, type_, nullable=False, **more)

    op.create_table(
        "saved_sources",
        required("id", _SERIAL, primary_key=True),
        required("key"),
        required("folder", _PATH, index=True),
        *(sa.Column(name, sa.Text) for name in ("name", "url", "title", "collection")),
        required("details", sa.JSON),
        sa.Column("job_id", sa.Text, index=True),
        required("file_count", sa.Integer),
        sa.UniqueConstraint("key", "folder", name="uq_saved_sources_key_folder"),
    )
    source = sa.ForeignKey("saved_sources.id", ondelete="CASCADE")
    op.create_table(
        "saved_files",
        required("id", _SERIAL, primary_key=True),
        required("path", _PATH, index=True),
        sa.Column("source_id", _SERIAL, source, nullable=False, index=True),
        required("stamp"),
        sa.Column("digest", _PATH),
        required("is_ours", sa.Boolean),
        required("is_current", sa.Boolean),
        required("words"),
        required("saved_at", sa.DateTime(timezone=True)),
    )
    op.create_table(
        "saved_owners", required("job_id", primary_key=True), required("owner", primary_key=True)
    )
    if op.get_bind().dialect.name == "postgresql":
        op.execute(
            "CREATE INDEX saved_words ON saved_files USING gin (to_tsvector('simple', words))"
        )
        return
    op.execute(
        "CREATE VIRTUAL TABLE saved_words USING fts5(words, content=saved_files,"
        " content_rowid=id, detail=none, columnsize=0, prefix='1 2 3 4 5 6')"
    )
    op.execute(f"CREATE TRIGGER saved_words_add AFTER INSERT ON saved_files BEGIN {_INDEX}; END")
    op.execute(f"CREATE TRIGGER saved_words_drop AFTER DELETE ON saved_files BEGIN {_UNINDEX}; END")


def fill() -> None:
    newest: dict[tuple[str, str], Source] = {}
    for source in (*_of_follows(), *_of_downloads(), *_of_videos(), *_of_releases()):
        if earlier := newest.pop((source.key, source.folder), None):
            source.was_written |= earlier.was_written
        newest[source.key, source.folder] = source
    in_order = sorted(newest.values(), key=lambda source: source.saved_at)
    last_writer = {path: source for source in in_order for path in source.files}
    sources, files, connection = _table("saved_sources"), _table("saved_files"), op.get_bind()
    for source in in_order:
        columns = {name: value for name, value in vars(source).items() if name in sources.c}
        columns |= {"url": _shown(source.url), "file_count": len(source.files)}
        source_id = connection.scalar(sources.insert().returning(sources.c.id), columns)
        shared = {"source_id": source_id, "is_ours": source.was_written, "is_current": True}
        rows = [
            shared | _file_columns(source, path)
            for path in source.files
            if last_writer[path] is source
        ]
        if rows:
            connection.execute(files.insert(), rows)
    op.execute(
        "INSERT INTO saved_owners (job_id, owner) SELECT DISTINCT child_id, dedupe_key"
        " FROM job_children JOIN jobs ON jobs.id = job_children.parent_id WHERE release_id IS NULL"
    )


def _file_columns(source: Source, path: str) -> dict[str, Any]:
    stamp, digest = source.files[path]
    texts = path.removeprefix(f"{source.folder}/"), source.title, source.collection
    text = unicodedata.normalize("NFKD", " ".join(filter(None, texts))).casefold()
    text = unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", text))
    words = dict.fromkeys(_WORD.findall(text))
    return {
        "path": _escaped(path),
        "stamp": stamp,
        "digest": digest and _escaped(digest),
        "words": " ".join(words),
        "saved_at": source.saved_at,
    }


def _of_downloads() -> Iterator[Source]:
    downloads = {row.id: row for row in _completed("downloads")}
    for row in downloads.values():
        is_a_file = row.output and row.role != "part" and "fingerprint" in row.result
        if is_a_file and not row.release_id:
            source = _download("file", row, row.result)
            source.details["is_left_packed"] = row.role == "file"
            source.files, source.job_id = {row.output: [row.result["fingerprint"], None]}, row.id
            source.was_written = row.result.get("changed", True)
            yield source
    for row in _completed("extracts"):
        if row.by_path:
            source = Source(_key("archive", row.archive_path), row.output, row.finished_at)
        elif row.release_id or not (row.part_ids and downloads.keys() >= set(row.part_ids)):
            continue
        else:
            parts = [
                _download("part", downloads[id_], downloads[id_].result) for id_ in row.part_ids
            ]
            source = _archive(parts, row.output, row.finished_at)
            yield from parts
        source.files, source.job_id = _tree(row.output, row.published), row.id
        source.details["shape"] = {k: v for k, v in row.options.items() if k in _SHAPING}
        source.details["result"] = row.result
        yield source


def _of_follows() -> Iterator[Source]:
    """A followed file's last version, whose jobs may have been pruned."""
    for row in op.get_bind().execute(_table("follows").select()).all():
        saved, given = row.state.get("saved", {}), row.options.get("name")
        kind = "part" if "published" in saved else "file"
        source = Source(_key(kind, row.url, given), row.folder, row.created_at, url=row.url)
        source.details = {"checksums": {}}
        if "published" in saved:
            archive = _archive([source], saved["output"], row.created_at)
            archive.files, archive.job_id = _tree(saved["output"], saved["published"]), saved["job"]
            yield from (source, archive)
        elif "history" in saved:
            source.name, source.job_id = saved["history"]["name"], saved["job"]
            source.files = {saved["output"]: [saved["history"]["result"]["fingerprint"], None]}
            yield source


def _of_videos() -> Iterator[Source]:
    """Their jobs kept no times, so a file counts if it was last written before its job ended."""
    for row in _completed("media_requests"):
        if not (row.saved_key and row.result.get("files")):
            continue
        result = row.result | {"source_url": None}
        source = Source(row.saved_key, row.target_directory, row.finished_at, job_id=row.id)
        source.url, source.title, source.collection = row.url, row.name, result.get("account")
        source.details = {"result": result, "warnings": row.warnings}
        ended = row.finished_at.replace(tzinfo=row.finished_at.tzinfo or UTC).timestamp()
        for path in filter(None, (*result["files"], *result["subtitles"], result["thumbnail"])):
            with suppress(OSError):
                if (found := os.lstat(path)).st_mtime <= ended + 2:
                    stamp = f"{found.st_size}-{found.st_mtime_ns:x}-{found.st_ino:x}"
                    source.files[path] = [stamp, None]
        yield source


def _of_releases() -> Iterator[Source]:
    releases, pieces = _table("releases"), _table("release_pieces")
    rows = sa.select(releases, pieces.c.id, pieces.c.inventory).join_from(
        releases, pieces, pieces.c.release_seq == releases.c.seq
    )
    rows = rows.where(pieces.c.held_in.is_(None)).order_by(pieces.c.position)
    for row in op.get_bind().execute(rows).all():
        files = {f"{row.folder}/{path}": state for path, state in json.loads(row.inventory).items()}
        yield Source(
            f"piece:{row.id}", row.folder, row.updated_at, files, collection=row.release_id
        )


def _download(kind: str, row: sa.Row[Any], result: dict[str, Any]) -> Source:
    name = result.get("wanted_name", row.name)
    key = _key(kind, row.url, name if row.is_named else None)
    details: dict[str, Any] = {
        k: result[k] for k in ("size", "validators", "wanted_name") if k in result
    }
    details["checksums"] = row.checksums or (row.sums or {}).get(name, {})
    return Source(
        key, row.target_directory, row.finished_at, {}, row.name, row.url, details=details
    )


def _archive(parts: list[Source], output: str, saved_at: datetime) -> Source:
    name, key = os.path.basename(output), _key("archive", parts[0].key)
    for part in parts:
        part.details["archive"] = key
    details = {"wanted_name": name, "result": {}}
    return Source(key, parts[0].folder, saved_at, {}, name, parts[0].url, details=details)


def _tree(folder: str, published: dict[str, str]) -> dict[str, list[str | None]]:
    stamps = {os.path.join(folder, path): stamp for path, stamp in published.items()}
    return {
        path: [at, None] for path, at in ({folder: "folder"} | stamps).items() if at != "absent"
    }


def _completed(name: str) -> list[sa.Row[Any]]:
    jobs, detail = _table("jobs"), _table(name)
    rows = sa.select(jobs, detail).join_from(jobs, detail, detail.c.job_id == jobs.c.id)
    return list(
        op.get_bind().execute(rows.where(jobs.c.status == "COMPLETED").order_by(jobs.c.seq))
    )


def _table(name: str) -> sa.Table:
    return sa.Table(name, sa.MetaData(), autoload_with=op.get_bind(), resolve_fks=False)


def _key(kind: str, *identity: object) -> str:
    return f"{kind}:{hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:32]}"


def _shown(url: str | None) -> str | None:
    return url and re.split(r"[?#]", url)[0]


def _escaped(path: str) -> str:
    return re.sub("[\udc80-\udcff]", lambda byte: f"//{ord(byte[0]) - 0xDC00:x}", path)
