"""Real aria2p against us, and our answers against a real aria2c's."""

import hashlib
import shutil

import aria2p
import httpx
import pytest

from app.runtime.broker import free_port
from tests.support.samples import SplitArchive, tree, under
from tests.support.server import Server
from tests.support.wait import wait_for
from tests.web.serving import TOKEN, drain, http_client

SECRET = f"token:{TOKEN}"
_QUIET = ("enable-dht", "enable-dht6", "bt-enable-lpd", "enable-peer-exchange")


@pytest.fixture
def aria(web):
    return aria2p.API(aria2p.Client("http://127.0.0.1", web.port, TOKEN))


@pytest.fixture
def real(home):
    if not shutil.which("aria2c"):
        pytest.skip("missing: aria2c")
    port = free_port(0)
    rpc = ["--enable-rpc", f"--rpc-listen-port={port}", f"--rpc-secret={TOKEN}"]
    quiet = [f"--{name}=false" for name in _QUIET]
    home.execute(["aria2c", "--no-conf", "--rpc-allow-origin-all", "--disable-ipv6", *rpc, *quiet])

    def answers():
        try:
            return client.post("/jsonrpc", json=[])
        except httpx.ConnectError:
            return None

    with http_client(f"http://127.0.0.1:{port}") as client:
        wait_for(answers)
        yield client


def send(client, method, *params):
    return client.post("/jsonrpc", json={"id": "q", "method": method, "params": params})


def call(client, method, *params):
    return send(client, f"aria2.{method}", SECRET, *params).raise_for_status().json()["result"]


def shape(value):
    if isinstance(value, dict):
        return {key: shape(each) for key, each in value.items()}
    return [shape(value[0])] if value and isinstance(value, list) else type(value).__name__


def test_aria2p_adds_lists_pauses_and_removes(aria, home, server):
    first, second, third = (aria.add_uris([server.add(f"/{n}.bin", b"12345")]) for n in "abc")
    assert aria.pause([second]) == [True]
    assert home.work(second.gid).status == "PENDING"
    home.work(first.gid)
    listed = {d.name: (d.status, d.completed_length) for d in aria.get_downloads()}
    assert listed == {"a.bin": ("complete", 5), "b.bin": ("paused", 0), "c.bin": ("waiting", 0)}
    assert first.live.files[0].path == home.out / "a.bin"

    assert aria.resume([second]) == [True]
    assert aria.move_to_top(third) == 0
    assert [d["gid"] for d in aria.client.tell_waiting(0, 9)] == [third.gid, second.gid]
    assert aria.pause_all()
    assert {second.live.status, third.live.status} == {"paused"}
    assert aria.remove([second.live, first.live]) == [True, True]
    assert [job.id for job in home.client().jobs()] == [third.gid]
    assert tree(home.out) == {"a.bin": b"12345"}

    aria.set_global_options({"max-overall-download-limit": "1M"})
    assert aria.get_global_options().max_overall_download_limit == 2**20
    assert home.client().config("limit_rate") == 2**20
    for refused in (aria.client.shutdown, lambda: aria.add_magnet("magnet:?xt=urn:btih:0")):
        with pytest.raises(aria2p.ClientException):
            refused()


def test_answers_have_the_shape_of_a_real_aria2cs(real, web, home, server):
    good, missing = server.add("/a.bin", b"data"), server.url("/missing.bin")

    def answers(client, finish):
        gids = []
        for url in (good, missing):
            gids.append(call(client, "addUri", [url]))
            finish(gids[-1])
        gids += [call(client, "addUri", [server.url(f"/{n}")], {"pause": "true"}) for n in "pq"]
        statuses = [call(client, "tellStatus", gid) for gid in gids]
        both = [{"methodName": "aria2.getGlobalStat", "params": [s]} for s in (SECRET, "token:x")]
        responses = [
            *(
                send(client, f"aria2.{name}", SECRET, *params)
                for name, *params in (
                    *(
                        ["getGlobalStat"],
                        ["getVersion"],
                        ["getSessionInfo"],
                        ["tellActive"],
                        ["no"],
                    ),
                    *(["getFiles", gids[0]], ["getUris", gids[2]], ["getPeers", gids[2]]),
                    *(["pause", gids[0]], ["remove", gids[0]], ["removeDownloadResult", gids[2]]),
                    *(["tellStatus", "f" * 16], ["tellStatus"], ["tellWaiting", "a", 1]),
                    ["changePosition", gids[3], -1, "POS_CUR"],
                )
            ),
            client.post("/jsonrpc", content=b"{}"),
            client.post("/jsonrpc", json=[{"id": 2**40, "method": "aria2.getVersion"}]),
            send(client, "system.listMethods"),
        ]
        lists = [
            [gids.index(each["gid"]) for each in call(client, name, *span, ["gid"])]
            for name in ("tellWaiting", "tellStopped")
            for span in ((0, 1000), (-1, 1000), (1, 1), (-2, 5), (7, 5), (0, 0))
        ]
        return {
            "states": [(each["status"], each.get("errorCode")) for each in statuses],
            "statuses": [shape(each) for each in statuses],
            "lists": lists,
            "responses": [(each.status_code, shape(each.json())) for each in responses],
            "multicall": [
                shape(each) for each in send(client, "system.multicall", both).json()["result"]
            ],
            "refusal": (wrong := send(client, "aria2.getVersion", "token:x")).json(),
            "its origin": (wrong.status_code, wrong.headers["Access-Control-Allow-Origin"]),
        }

    def ended(gid):
        wait_for(lambda: "errorCode" in call(real, "tellStatus", gid))

    ours, theirs = answers(web.stranger, home.work), answers(real, ended)
    for matter in theirs:
        assert ours[matter] == theirs[matter], matter


def test_an_extensions_call_carries_the_pages_cookies_and_referrer(web, home, server):
    urls = [server.url("/gone"), server.add("/mirror", b"data")]
    options = {
        "header": ["Cookie: a=1", "cookie: b=2", "Connection: keep-alive", "Range: bytes=2-"],
        "referer": "https://page.test/",
        "dir": str(home.out / "films"),
        "out": "new/.b.bin",
        "checksum": f"sha-1={hashlib.sha1(b'data').hexdigest()}",
        "split": "16",
    }
    [job] = home.finish([home.client().job(call(web.stranger, "addUri", urls, options))])
    [(name, content)] = tree(home.out / "films/new").items()
    assert (job.status, content, name[0] != ".") == ("COMPLETED", b"data", True)
    sent = server.hits("/mirror")[0].headers
    assert (sent["Cookie"], sent["Referer"]) == ("a=1; b=2", "https://page.test/")


def test_volumes_that_come_one_call_each_are_complete_once_extracted(any_home, web, server):
    archive, client = SplitArchive(server), any_home.client()
    gids = []
    for url in archive.urls:
        any_home.finish(client.jobs(kind="extract", status="PENDING"))
        gids.append(call(web.stranger, "addUri", [url]))
        any_home.work(gids[-1])
    assert [each["gid"] for each in call(web.stranger, "tellActive")] == gids
    assert call(web.stranger, "tellStopped", -1, 1000) == []
    any_home.finish(client.jobs(kind="extract"))
    stopped = call(web.stranger, "tellStopped", 0, 1000)
    assert [each["status"] for each in stopped] == ["complete"] * 3
    assert stopped[0]["files"][0]["path"] == str(any_home.out / "t")
    assert tree(any_home.out) == under("t", archive.files)

    broken = call(web.stranger, "addUri", [server.add("/broken.zip", b"PK\x03\x04" + bytes(99))])
    drain(any_home)
    assert call(web.stranger, "tellStatus", broken, ["status"]) == {"status": "error"}
    call(web.stranger, "purgeDownloadResult")
    assert client.jobs() == []


def test_a_failed_volume_is_retried_as_ariang_does_it(web, home, server):
    """It adds the download again, from what `tellStatus` and `getOption` say of it."""
    archive = SplitArchive(server)
    route = server.routes.pop(archive.paths[1])
    gids = [call(web.stranger, "addUri", [url], {"dir": "new"}) for url in archive.urls]
    drain(home)
    server.routes[archive.paths[1]] = route

    asked = [
        {"methodName": f"aria2.{name}", "params": [SECRET, gids[1]]}
        for name in ("tellStatus", "getOption")
    ]
    [status], [options] = send(web.stranger, "system.multicall", asked).json()["result"]
    assert (status["status"], status["errorCode"]) == ("error", "3")
    uris = [each["uri"] for each in status["files"][0]["uris"]]
    gids[1] = call(web.stranger, "addUri", uris, options)
    drain(home)
    assert tree(home.out) == under("new/t", archive.files)
    assert [call(web.stranger, "tellStatus", gid)["status"] for gid in gids] == ["complete"] * 3


def test_a_retry_keeps_the_login_and_the_servers_name(web, home, server):
    gid = call(web.stranger, "addUri", [url := server.url("/download")], {"header": "Cookie: in=1"})
    drain(home)
    server.add(
        "/download", "figures", headers={"Content-Disposition": "attachment; filename=a.pdf"}
    )
    call(web.stranger, "addUri", [url], call(web.stranger, "getOption", gid))
    drain(home)
    assert (tree(home.out), server.requests[-1].headers["Cookie"]) == (
        {"a.pdf": b"figures"},
        "in=1",
    )


@pytest.mark.parametrize("out", ["D:\\Saved\\a.bin", "c:/a.bin", "\\\\nas\\share\\a.bin"])
def test_a_browsers_own_path_gives_a_plain_name(web, home, server, out):
    call(web.stranger, "addUri", [server.add("/x", "x")], {"out": out})
    drain(home)
    assert tree(home.out) == {"a.bin": b"x"}


def test_a_caller_is_a_stranger(web, home, server):
    url = server.url("/a.bin")
    for params in (
        [[url], {"dir": str(home.cwd)}],
        [[url], {"dir": f"{home.out}/../cwd"}],
        [[url], {"dir": f"{home.out}-beside"}],
        [[url], {"out": "../a.bin"}],
        [[url], {"out": "/tmp/a.bin"}],
        [[url], {"referer": "a\r\nX: b"}],
        [[url, "file:///etc/hostname"]],
        [["/etc/hostname"]],
        [[]],
        [url],
    ):
        response = send(web.stranger, "aria2.addUri", SECRET, *params)
        assert (response.status_code, response.json()["error"]["code"]) == (400, 1), params
    for client in (web.page, web.api):  # Neither the cookie nor a header is the secret.
        assert send(client, "aria2.addUri", [url]).json()["error"]["message"] == "Unauthorized"
    for body in (b"", b"\xff", b"[" * 100_000, b'{"id": 1, "method": []}'):
        assert web.stranger.post("/jsonrpc", content=body).status_code == 400
    assert home.client().jobs() == []

    with Server("127.0.0.2") as unlisted:
        gid = call(web.stranger, "addUri", [unlisted.add("/a.bin", b"data")])
        assert (home.work(gid).error.code, unlisted.requests) == ("ADDRESS_REFUSED", [])


def test_a_page_on_another_origin_can_call_it_and_read_a_refusal(
    page, web, server, expected_errors
):
    expected_errors += ["400 (Bad Request)"]
    page.goto(server.add("/ariang", "<p>", "text/html"))
    script = """async ([url, secret]) => (await fetch(url, {
        method: "POST",
        headers: {"Content-Type": "application/json"},
        body: JSON.stringify({id: 1, method: "aria2.tellActive", params: [secret]}),
    })).json()"""
    assert page.evaluate(script, [f"{web.url}/jsonrpc", SECRET])["result"] == []
    assert page.evaluate(script, [f"{web.url}/jsonrpc", "x"])["error"]["message"] == "Unauthorized"


def test_the_limit_on_calls_counts_those_inside_multicalls(web):
    def batch(inner):
        calls = [{"id": 1, "method": "system.multicall", "params": [[0] * inner]}] * 2
        return web.page.post("/jsonrpc", json=calls)

    assert [len(answer["result"]) for answer in batch(1000).json()] == [1000, 1000]
    assert batch(1001).status_code == 400
    assert "at most 2000 calls" in batch(1001).json()["error"]["message"]


def test_a_finished_url_that_is_added_again_gives_its_present_content(aria, home, server):
    for content in (b"monday", b"tuesday", b"tuesday"):
        aria.add_uris([server.add("/export.csv", content)])
        drain(home)
    assert sorted(tree(home.out).values()) == [b"monday", b"tuesday"]
