import hashlib
import json

from sqlalchemy import update

from app.fics.demo import DEMO_LINK
from app.jobs.models import Job
from app.web.guard import MAX_BODY_BYTES
from app.web.schemas import MAX_URLS
from tests.support.samples import SplitArchive, tree, under
from tests.support.server import Server
from tests.web.serving import error_of, manifest


def ids(response):
    return [job["id"] for job in response.json()["jobs"]]


def test_each_lane_queues_its_kind_and_a_repeat_returns_the_same_job(web, server):
    for lane, url, kind in (
        ("downloads", server.url("/a.bin?key=1"), "download"),
        ("media", server.url("/watch"), "media"),
        ("fics", DEMO_LINK, "fic"),
    ):
        [job] = web.submit(lane, url)
        assert (job["kind"], job["status"], job["url"]) == (kind, "PENDING", url)
        assert web.submit(lane, url) == [job]
        assert web.api.get(f"/api/jobs/{job['id']}").json() == {"jobs": [job]}
    assert len(ids(web.api.get("/api/jobs"))) == 3


def test_options_reach_the_jobs_and_secrets_come_back_nowhere(web, home, server):
    archive = SplitArchive(server, password="open sesame")
    urls = [url.replace("://", "://me:hunter2@") for url in archive.urls]
    digests = [hashlib.sha256(volume).hexdigest() for volume in archive.volumes]
    jobs = web.submit("downloads", *urls, password="open sesame", sha256=digests)

    shown = json.dumps(jobs) + web.page.get("/").text + web.api.get("/api/jobs").text
    shown += "".join(web.page.get(f"/ui/jobs/{job['id']}/details").text for job in jobs)
    assert "t.7z.001" in shown
    assert "sesame" not in shown
    assert "hunter2" not in shown
    assert [home.work(job["id"]).status for job in jobs] == ["COMPLETED"] * 4
    assert tree(home.out) == under("t", archive.files)


def test_a_signed_address_behind_a_redirect_is_not_shown(web, home, server):
    url = server.route("/a.bin", lambda request: request.redirect("/cdn/a.bin?sig=5ecret"))
    for lane in ("downloads", "fics"):
        job = home.work(web.submit(lane, url)[0]["id"])
        assert job.status == "FAILED"
        for path in ("/", "/ui/jobs", f"/ui/jobs/{job.id}/history", f"/ui/jobs/{job.id}/details"):
            assert "5ecret" not in web.page.get(path).raise_for_status().text
    assert "5ecret" in server.hits("/cdn/a.bin")[0].target


def test_submitted_urls_are_a_strangers(web, home, tmp_path):
    (mine := tmp_path / "mine.txt").write_text("private")
    for url in (str(mine), mine.as_uri()):
        for lane in ("downloads", "media", "fics"):
            assert error_of(web.api.post(f"/api/{lane}", json={"urls": [url]}))[0] == 422
        assert error_of(web.api.post("/api/releases", json=manifest("r", a=[url])))[0] == 422

    with Server("127.0.0.2") as unlisted:
        url = unlisted.add("/a.mp4", b"data")
        for lane in ("downloads", "media", "fics"):
            web.submit(lane, url)
        web.api.post("/api/releases", json=manifest("r", a=[url]))
        codes = [home.work(job).error.code for job in home.client().jobs()]
        assert codes == ["ADDRESS_REFUSED"] * 4
        assert unlisted.requests == []


def test_no_request_can_name_a_folder_outside_the_output_folder(web, home, server):
    urls = [server.url("/a.zip")]
    for path, body in (
        ("downloads", {"urls": urls, "output_dir": str(home.cwd)}),
        ("downloads", {"urls": urls, "trusted": True}),
        ("releases", manifest("..", a=urls)),
        ("releases", manifest("r", **{"../..": urls})),
        (
            "releases",
            {"releaseId": "r", "assets": [{"id": "a", "urls": urls, "targetDirectory": "../../x"}]},
        ),
    ):
        assert error_of(web.api.post(f"/api/{path}", json=body))[:2] == (422, "BAD_INPUT")
    assert home.client().jobs() == []


def test_a_bad_request_names_its_cause_and_queues_nothing(web, home, server):
    good = server.url("/a.bin")
    for body, cause in (
        (b"", "top level: Field required"),
        (b'{"urls": [', "not JSON"),
        (b'{"urls": ["\xff"]}', "cannot be read as JSON"),
        (b"[" * 100_000, "JSON"),
        (b"[]", "a JSON object"),
        (b'{"urls": []}', "No URL was given"),
        (b'{"urls": [1]}', "urls[0]: Input should be a valid string"),
        (b'{"urls": ["\\ud800"]}', "control character"),
        (json.dumps({"urls": [good, "ftp://x/y"]}), "'ftp://x/y' is not an http"),
        (json.dumps({"urls": [good], "sha256": "12"}), "not a sha256"),
    ):
        status, code, message = error_of(web.api.post("/api/downloads", content=body))
        assert (status, code) == (422, "BAD_INPUT")
        assert cause in message
    assert home.client().jobs() == []


def test_a_manifest_is_read_however_it_was_saved_or_labelled(web, server):
    text = json.dumps(manifest("café", a=[server.url("/a.zip")]), ensure_ascii=False)
    as_form = {"Content-Type": "application/x-www-form-urlencoded"}
    answers = [
        ids(web.api.post("/api/releases", content=text.encode(encoding), headers=as_form))
        for encoding in ("utf-8", "utf-8-sig", "utf-16")
    ]
    assert len(answers[0]) == 2
    assert answers == [answers[0]] * 3


def test_bodies_and_batches_past_their_limits_are_refused(web, home, server):
    urls = [server.url(f"/{number}.bin") for number in range(MAX_URLS + 1)]
    too_many = (422, "TOO_LARGE", "A request may have at most 1000 URLs, not 1001")
    for lane in ("downloads", "media", "fics"):
        assert error_of(web.api.post(f"/api/{lane}", json={"urls": urls})) == too_many
    split = manifest("r", a=urls[:500], b=urls[500:])
    assert error_of(web.api.post("/api/releases", json=split)) == too_many

    largest = json.dumps({"urls": urls[:1]}).encode().ljust(MAX_BODY_BYTES)
    for body in (largest + b" ", iter([largest, b" "])):  # With a length, and in chunks.
        assert error_of(web.api.post("/api/downloads", content=body))[:2] == (413, "TOO_LARGE")
    assert home.client().jobs() == []
    assert web.api.post("/api/downloads", content=largest).status_code == 202


def test_jobs_are_paged_and_filtered(any_home, web, server):
    files = [
        job["id"] for job in web.submit("downloads", *(server.url(f"/{n}.bin") for n in "abc"))
    ]
    [fic] = web.submit("fics", DEMO_LINK)
    release = ids(web.api.post("/api/releases", json=manifest("r", a=[server.url("/a.zip")])))
    web.api.post(f"/api/jobs/{files[1]}/cancel")

    def listed(**query):
        return web.api.get("/api/jobs", params=query)

    first = listed(limit=3)
    second = listed(limit=3, before=first.json()["next"])
    assert ids(first) + ids(second) == [*files, fic["id"], *release][::-1]
    assert second.json()["next"] is None
    assert ids(listed(kind="fic")) == [fic["id"]]
    assert ids(listed(status="CANCELLED")) == [files[1]]
    assert ids(listed(release="r")) == ids(listed(release_id="r")) == release[::-1]
    assert ids(listed(release="r", kind="extract", status="PENDING")) == release[1:]
    assert ids(listed(release="' OR 1=1 --\0")) == []
    for query in ({"kind": "x"}, {"status": "x"}, {"limit": 0}, {"limit": 1001}):
        assert error_of(listed(**query))[0] == 422


def test_a_title_cut_in_mid_emoji_breaks_no_listing(web, home):
    web.submit("fics", DEMO_LINK)
    result = {"title": "é\ud83d", "summary": "é\ud83d"}
    with home.client().store.db.write() as session:
        session.execute(update(Job).values(status="COMPLETED", result=result))
    assert web.api.get("/api/jobs").json()["jobs"][0]["result"]["title"] == "é?"
    assert "<blockquote>é?" in web.page.get("/").text


def test_a_job_is_cancelled_and_retried_and_keeps_its_history(web, home, server):
    [job] = web.submit("downloads", server.add("/a.bin", b"data"))
    path = f"/api/jobs/{job['id']}"
    assert web.api.post(f"{path}/cancel").json()["jobs"][0]["status"] == "CANCELLED"
    assert web.api.post(f"{path}/retry").json()["jobs"][0]["status"] == "PENDING"
    home.work(job["id"])

    for verb in ("cancel", "retry"):
        assert error_of(web.api.post(f"{path}/{verb}"))[:2] == (409, "CONFLICT")
        assert error_of(web.api.post(f"/api/jobs/nothing/{verb}"))[:2] == (404, "NOT_FOUND")
    history = [event["type"] for event in web.api.get(f"{path}/history").json()["events"]]
    assert history == ["SUBMITTED", "CANCELLED", "REQUEUED", "STARTED", "COMPLETED"]


def test_a_release_reports_its_status_and_progress_and_can_be_cancelled(any_home, web, server):
    archive = SplitArchive(server)
    jobs = ids(web.api.post("/api/releases", json=manifest("mod 1.2?", a=archive.urls)))
    path = "/api/releases/mod%201.2%3F"

    def summary():
        release = web.api.get(path).json()["release"]
        return release["status"], release["progress_percent"], release["bytes_done"]

    assert summary() == ("PENDING", 0, 0)
    any_home.work(jobs[0])
    assert summary() == ("IN_PROGRESS", 25, len(archive.volumes[0]))
    cancelled = web.api.post(f"{path}/cancel").json()["jobs"]
    assert [job["status"] for job in cancelled] == ["CANCELLED"] * 3 + ["COMPLETED"]
    assert summary()[0] == "CANCELLED"
    assert error_of(web.api.get("/api/releases/other"))[0] == 404
    assert error_of(web.api.post("/api/releases/other/cancel"))[0] == 404


def test_a_paused_queue_starts_nothing_until_it_is_resumed(web, home, server):
    [job] = web.submit("downloads", server.add("/a.bin", b"data"))
    queue = web.api.post("/api/queues/downloads/pause").json()["queues"][0]
    assert (queue["name"], queue["paused"], queue["pending"]) == ("downloads", True, 1)
    assert home.work(job["id"]).status == "PENDING"

    web.api.post("/api/queues/downloads/resume")
    assert not web.api.get("/api/queues").json()["queues"][0]["paused"]
    assert home.work(job["id"]).status == "COMPLETED"
    assert error_of(web.api.post("/api/queues/other/pause"))[0] == 404


def test_errors_from_outside_any_route_have_the_same_shape(web, home, monkeypatch):
    assert error_of(web.api.get("/api/nothing"))[:2] == (404, "NOT_FOUND")
    assert error_of(web.api.get("/static/nothing"))[:2] == (404, "NOT_FOUND")
    assert error_of(web.api.delete("/api/jobs"))[:2] == (405, "METHOD_NOT_ALLOWED")
    assert web.api.put("/api/jobs/1234").headers["Allow"] == "DELETE, GET"
    assert web.api.put("/static/page.css").headers["Allow"] == "GET, HEAD"
    monkeypatch.setattr(home.client(), "status", lambda: 1 / 0)
    assert error_of(web.api.get("/api/queues"))[:2] == (500, "INTERNAL_ERROR")
