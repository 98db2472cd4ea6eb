"""Saves a database as this version writes it: python -m tests.saved.make

Run it when a release adds a migration. The files of earlier releases never change.
"""

import json
import os
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from app.jobs import transitions
from app.media.mp4.sample import sample_video
from tests.fics.stand_in import DELETED, Ao3, Members
from tests.follows.following import Podcast, check
from tests.support.home import Home
from tests.support.samples import zipped
from tests.support.server import Server


def fill(home, server):
    ao3, members = Ao3(server, home), Members(home)
    home.env["TUGLINE_WEBHOOK_URL"] = server.url("/hook")
    client = home.client()
    client.follow(Podcast(server).lists("first"), home.out, type="feed")
    check(home)
    for number, status in enumerate(
        ["COMPLETED", "FAILED", "CANCELLED", "IN_PROGRESS", "PENDING"], 1
    ):
        if status != "FAILED":
            server.add(f"/{number}.zip", zipped({"é.txt": "text"}))
            server.add(f"/{number}.mp4", sample_video(1), "video/mp4")
            ao3.work(number)
        else:
            ao3.answers(f"/works/{number}", DELETED)
        assets = [{"id": "a", "password": "saved", "urls": [server.url(f"/{number}.zip")]}]
        jobs = [
            *client.submit_release({"releaseId": f"r{number}", "assets": assets}, home.out),
            *client.submit_media(server.url(f"/{number}.mp4"), home.out),
            client.job(members.add(f"ao3.org/works/{number}", note="A note").id),
        ]
        if status == "CANCELLED":
            for job in jobs:
                client.cancel(job)
        elif status == "IN_PROGRESS":
            home.finish(jobs[:1])
            jobs[0] = client.submit_downloads(server.url("/running.bin"), home.out)[0]
            with client.store.db.write() as session:
                for job in jobs:
                    transitions.claim(client.store, session, job.id, "host/boot/1")
        elif status != "PENDING":
            home.finish(jobs)
    client.pause("media")
    client.config("ao3_queue_cooldown_ms", 90000)
    home.sql("UPDATE job_events SET message = 'Attempt 1' WHERE type = 'STARTED'")
    home.sql("UPDATE jobs SET worker = 'host/boot/1' WHERE worker IS NOT NULL")


def main():
    with tempfile.TemporaryDirectory() as folder, Server() as server:
        home = Home(folder)
        fill(home, server)
        [(revision,)] = home.sql("SELECT version_num FROM alembic_version")
        jobs = [job.model_dump(mode="json") for job in home.client().jobs()]
        with closing(sqlite3.connect(home.path / "tugline.db")) as connection:
            # A virtual table's rows are already in the dump, in the tables that back it.
            virtual = ('INSERT INTO "fic_words" ', 'INSERT INTO "saved_words" ')
            dump = "\n".join(s for s in connection.iterdump() if not s.startswith(virtual))
        home.close()
    for suffix, text in (("sql", dump), ("json", json.dumps(jobs, indent=1))):
        portable = text.replace(os.path.abspath(folder), "/data")
        Path(__file__).with_name(f"{revision}.{suffix}").write_text(portable + "\n")


if __name__ == "__main__":
    main()
