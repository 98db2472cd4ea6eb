import ast
import re
from datetime import timedelta
from pathlib import Path

from sqlalchemy import event

import app
from app.fics.demo import DEMO_LINK
from app.jobs import transitions
from app.jobs.limits import holds
from app.web.dashboard.board import CARDS_PER_SECTION
from app.web.dashboard.rendering import without_flags
from benchmarks.dashboard import store_finished_jobs
from tests.support.samples import SplitArchive, tree, zipped
from tests.web.serving import add_family, drain, events, look, manifest, texts


def files(server, count, pattern="/{}.bin"):
    return [server.url(pattern.format(number)) for number in range(1, count + 1)]


def test_running_work_comes_first_however_much_is_waiting(any_home, web, server):
    jobs = web.submit("downloads", *files(server, 30))
    store = any_home.client().store
    with store.db.write() as session:
        transitions.claim(store, session, jobs[25]["id"], "host/boot/1")

    page = look(web)
    assert texts(page) == ["26.bin", *(f"{n}.bin" for n in range(1, CARDS_PER_SECTION))]
    assert texts(follow(web, page, "#more-waiting")) == [
        f"{n}.bin" for n in range(20, 31) if n != 26
    ]
    web.page.post(f"/ui/cards/job/{jobs[29]['id']}/next").raise_for_status()
    assert texts(look(web))[:3] == ["26.bin", "30.bin", "1.bin"]


def follow(web, page, selector):
    return look(web, page.css_first(selector).attrs["href"])


def test_finished_work_is_paged_both_ways_by_when_it_finished(any_home, web, server):
    jobs = web.submit("downloads", *files(server, 45))
    for number, job in enumerate(reversed(jobs)):
        any_home.client().cancel(job["id"]) if number % 3 else any_home.work(job["id"])
    pages = [look(web)]
    [late] = web.submit("downloads", server.url("/late.bin"))
    any_home.work(late["id"])  # It must not push a card from one page onto the next.
    while pages[-1].css_first("[rel=next]"):
        pages.append(follow(web, pages[-1], "[rel=next]"))
    assert [name for page in pages for name in texts(page)] == [f"{n}.bin" for n in range(1, 46)]
    assert texts(follow(web, pages[2], "[rel=prev]")) == texts(pages[1])
    assert texts(follow(web, pages[1], "[rel=prev]"))[:2] == ["late.bin", "1.bin"]
    assert texts(follow(web, pages[0], "[data-key=order]"))[0] == "45.bin"
    assert len(texts(look(web, "/?show=failed&lane=files"))) == 16
    assert texts(look(web, "/?show=failed&lane=fics"), "#empty h2") == ["No such jobs"]


def test_a_card_is_listed_by_how_all_of_it_ended(any_home, web, server):
    broken = SplitArchive(server, "broken", password="unknown")
    web.submit("downloads", *broken.urls, server.add("/good.bin", b"1"))
    web.api.post(
        "/api/releases", json=manifest("half", a=[server.url("/good.bin"), *files(server, 1)])
    )
    any_home.finish(any_home.client().jobs()[::-1])
    assert texts(look(web, "/?show=completed")) == ["good.bin"]
    assert texts(look(web, "/?show=failed")) == ["half", "broken.7z"]
    assert texts(look(web, "/?q=BROKEN+002")) == ["broken.7z"]
    assert texts(look(web, "/?q=%25")) == texts(look(web, "/?q=no%00thing")) == []

    corrected = manifest("half", a=[server.add("/other.bin", b"2")])
    web.api.post("/api/releases", json=corrected)
    drain(any_home)
    assert texts(look(web, "/?show=completed")) == ["half", "good.bin"]


def test_a_download_that_turns_out_to_be_an_archive_is_one_card(web, home, server):
    offer = {"Content-Disposition": 'attachment; filename="t.zip"'}
    [job] = web.submit("downloads", server.add("/get", zipped({"a": b"a"}), headers=offer))
    home.work(job["id"])
    assert texts(look(web), "article > .body > header .pill") == ["Running"]
    home.finish(home.client().jobs(kind="extract"))
    assert texts(look(web), "article .save") == ["Save as zip Browse files"]
    assert len(texts(look(web))) == 1


def test_a_job_with_the_jobs_that_it_found_is_one_card(any_home, web, server):
    urls = [server.add("/first.bin", b"1"), *files(server, 129)]
    ids = [job["id"] for job in web.submit("downloads", *urls)]
    parent = add_family(any_home, "A playlist", ids)
    for job_id in ids[:2]:
        any_home.work(job_id)
    page = look(web)
    assert texts(page) == texts(look(web, "/?show=failed")) == ["A playlist"]
    assert texts(look(web, "/?show=completed")) == []
    assert "1 of 130 jobs done · 1 failed" in texts(page, "article header")[0]
    assert texts(follow(web, page, "article .more"))[:2] == ["2.bin", "3.bin"]

    for verb, shown in (("pause", "Paused"), ("resume", "Running"), ("cancel", "Failed")):
        web.page.post(f"/ui/cards/job/{parent}/{verb}").raise_for_status()
        assert texts(look(web), "article .pill") == [shown]
    assert web.api.get(f"/api/jobs/{parent}/files").json()["files"] == []  # It has no folder.
    web.page.post(f"/ui/cards/job/{parent}/remove").raise_for_status()
    assert any_home.client().jobs() == []


def test_all_that_a_filter_shows_is_retried_or_cleared_and_nothing_else(any_home, web, server):
    urls = [
        *files(server, 25, "/lost-{}.bin"),
        server.url("/other.bin"),
        server.add("/lost.txt", "x"),
    ]
    web.submit("downloads", *urls)
    client = any_home.client()
    any_home.finish(client.jobs())

    def sweep(what, query, title):
        question = look(web, f"/ui/board/{what}?{query}")
        assert texts(question, "h2") == [title]
        return question.css_first("form").attrs["data-post"]

    web.page.post(sweep("retry", "q=lost", "Retry 25 items?")).raise_for_status()
    *again, slow = client.jobs(status="PENDING")
    assert len(again) == 24
    any_home.finish(again)
    clearing = sweep("clear", "q=lost", "Remove 25 items?")
    any_home.finish([slow])  # After the question was put, so it is not part of the answer.
    web.page.post(clearing, json={"delete_files": True}).raise_for_status()
    assert {job.name for job in client.jobs()} == {"other.bin", slow.name}
    assert tree(any_home.out) == {}


def test_a_result_that_has_left_the_disk_says_so(web, home, server):
    urls = [server.add("/a.bin", b"a"), server.add("/t.zip", zipped({"x": b"x", "y": b"y"}))]
    *_, extraction = (home.work(job["id"]) for job in web.submit("downloads", *urls))
    (home.out / "a.bin").unlink()
    (home.out / "t/x").unlink()
    assert texts(look(web), ".save") == ["Save as zip Browse files", "No longer on disk"]
    listed = texts(look(web, f"/ui/jobs/{extraction.id}/browse"), ".files li")
    assert listed == ["x No longer on disk", "y 1 B"]
    (home.out / "t/y").unlink()
    assert texts(look(web), ".save") == ["No longer on disk"] * 2


def test_no_stored_message_puts_a_flag_or_a_chord_on_the_page(web, home, server):
    job = home.work(web.submit("downloads", server.url("/a.bin"))[0]["id"])
    message = "/out/a --b.bin exists and differs; pass --overwrite to replace it"
    home.sql("UPDATE jobs SET error_message = :m", m=message)
    home.sql("UPDATE job_events SET message = :m WHERE type = 'FAILED'", m=message)
    home.sql("UPDATE job_events SET message = 'as the chord callback' WHERE type = 'STARTED'")
    kept = ["/out/a --b.bin exists and differs"]
    assert texts(look(web), ".failure p") == kept
    assert texts(look(web, f"/ui/jobs/{job.id}/details"), ".history p") == kept


def test_no_message_in_any_lanes_source_would_put_one_there():
    def messages(node):
        if isinstance(node, ast.JoinedStr):
            yield "".join(v.value if isinstance(v, ast.Constant) else "X" for v in node.values)
        elif isinstance(node, ast.Constant):
            yield str(node.value)
        elif not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
            for child in ast.iter_child_nodes(node):
                yield from messages(child)

    root = Path(app.__file__).parent
    sources = (path for path in root.rglob("*.py") if not path.is_relative_to(root / "cli"))
    said = [text for path in sources for text in messages(ast.parse(path.read_text()))]
    assert any(text.startswith("The broker does not answer") for text in said)
    assert [text for text in said if re.search(r"[ `]--[a-z]| chord", without_flags(text))] == []


def test_a_large_release_or_archive_is_one_card_and_hides_nothing(any_home, web, server):
    web.api.post("/api/releases", json=manifest("big", a=files(server, 110)))
    web.submit("downloads", *files(server, 110, "/t.7z.{:03}"))
    web.submit("fics", DEMO_LINK)

    page = look(web)
    assert texts(page) == ["big", "t.7z", DEMO_LINK]
    assert "and 102 more parts" in texts(page, ".extract .node")
    everything = page.css_first(".release .more")
    assert "All 110 items" in everything.text()
    assert texts(look(web, everything.attrs["href"]))[:2] == ["1.bin", "2.bin"]


def test_a_failed_part_shows_its_reason_beside_retry_inside_its_release(web, home, server):
    archive = SplitArchive(server)
    del server.routes[archive.paths[1]]
    web.api.post("/api/releases", json=manifest("r", textures=archive.urls))
    jobs = home.finish(home.client().jobs()[::-1])

    [card] = look(web).css("article")
    statuses = [node.attrs["data-status"] for node in card.css(".flow li .node")]
    assert (card.attrs["data-status"], statuses) == ("FAILED", ["COMPLETED", "FAILED", "COMPLETED"])
    failure = card.css_first(".flow li .failure")
    assert "404" in failure.text()
    assert failure.css_first("button").attrs["data-post"] == f"ui/jobs/{jobs[1].id}/retry"
    assert "Cannot extract" in card.css_first(".target .failure").text()


def test_pauses_the_cooldown_and_missing_workers_are_shown(web, home):
    home.client().pause("media")
    db = home.client().store.db
    with db.write() as session:
        holds.cool_down(session, "ao3", db.now(), db.now() + timedelta(hours=1), "AO3 is down")
    page = look(web)
    assert "No worker Paused Resume" in texts(page, "[data-queue=media]")[0]
    assert "Cooldown ends" in texts(page, "[data-queue=ao3]")[0]
    assert "No reconciler" in texts(page, "#warnings")[0]


def test_an_open_page_is_sent_only_the_pieces_that_changed(web, server):
    kept, cancelled = (job["id"] for job in web.submit("downloads", *files(server, 2)))
    with events(web.page, "/ui/live") as patches:
        assert f"job-{kept}" in next(patches)["html"]
        web.api.post(f"/api/jobs/{cancelled}/cancel")
        patch = next(patch for patch in patches if "finished" in patch["rows"])
    assert patch["rows"] == ["under-way", f"job-{kept}", "finished", f"job-{cancelled}"]
    assert f"job-{cancelled}" in patch["html"]
    assert f"job-{kept}" not in patch["html"]


def test_the_databases_work_does_not_grow_with_the_jobs_stored(web, home):
    db, steps = home.client().store.db, []

    @event.listens_for(db.engine, "checkout")
    def count_steps(connection, record, proxy):
        connection.set_progress_handler(lambda: steps.append(1), 10)

    def cost(path):
        steps.clear()
        assert web.api.get(path).status_code in (200, 503)
        return len(steps)

    paths = (
        "/",
        "/?lane=fics",
        "/?show=failed",
        "/?show=completed&page=3",
        "/api/jobs",
        "/metrics",
        "/healthz",
    )
    store_finished_jobs(db, 0, 2000)
    before = {path: cost(path) for path in paths}
    store_finished_jobs(db, 2000, 8000)
    assert [path for path in paths if cost(path) > 1.2 * before[path] + 20] == []


def test_one_release_in_two_folders_is_two_cards_that_are_steered_apart(any_home, web, server):
    def cards(path="/"):
        found = look(web, path).css("article.release")
        return {texts(card, ".title p")[0].split("/")[-2]: card for card in found}

    def statuses(path="/"):
        return {folder: card.attributes["data-status"] for folder, card in cards(path).items()}

    urls = [server.url("/late.zip")]
    web.api.post("/api/releases", json=manifest("mod", a=urls) | {"folder": "one"})
    drain(any_home)
    server.add("/late.zip", zipped({"a.txt": b"a"}))
    web.api.post("/api/releases", json=manifest("mod", a=urls) | {"folder": "two"})
    assert statuses() == {"one": "FAILED", "two": "PENDING"}
    drain(any_home)
    assert statuses() == {"one": "FAILED", "two": "COMPLETED"}
    assert statuses("/?show=failed") == {"one": "FAILED"}
    assert statuses("/?show=completed") == {"two": "COMPLETED"}

    remove = cards()["two"].css_first("header [data-get*='/remove']").attributes["data-get"]
    web.page.post(f"/{remove}", json={}).raise_for_status()
    retry = cards()["one"].css_first("header [data-post*='/retry']").attributes["data-post"]
    web.page.post(f"/{retry}").raise_for_status()
    drain(any_home)
    assert statuses() == {"one": "COMPLETED"}
