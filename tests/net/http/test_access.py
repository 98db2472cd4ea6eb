import pytest

from app.net.http.access import Access, referer_for
from app.net.http.cookies import Cookie

OWN, OTHER = "https://own.test/a", "https://other.test/b"
HEADERS = {"X-Key": "k", "User-Agent": "u", "Referer": "https://own.test/p?token=t"}
PUBLIC = {"User-Agent": "u", "Referer": "https://own.test/"}
BOUND = Access(headers=HEADERS).for_url(OWN, "me:pw")


@pytest.mark.parametrize(
    "url", [OTHER, "https://own.test:8443/", "http://own.test/", "https://sub.own.test/"]
)
def test_another_origin_gets_only_public_headers(url):
    assert BOUND.headers_for(url) == BOUND.for_url(url).headers_for(url) == PUBLIC
    assert BOUND.headers_for(OWN) == HEADERS | {"Authorization": "Basic bWU6cHc="}


def test_a_login_in_another_url_does_not_take_the_headers_along():
    assert BOUND.for_url(OTHER, "a:b").headers_for(OTHER) == PUBLIC | {
        "Authorization": "Basic YTpi"
    }


def test_a_repeat_merges_headers_only_within_one_origin():
    same = BOUND.updated_by(Access(headers={"x-key": "new"}).for_url(OWN))
    assert (same.headers["x-key"], "X-Key" in same.headers) == ("new", False)
    assert same.credentials == "me:pw"
    plain = BOUND.updated_by(Access().for_url(OTHER))
    assert (plain.headers_for(OTHER), plain.headers_for(OWN)) == (PUBLIC, BOUND.headers_for(OWN))
    other = BOUND.updated_by(Access(headers={"X-B": "b"}).for_url(OTHER))
    assert (other.headers_for(OTHER), other.headers_for(OWN)) == ({"X-B": "b"}, {})


def test_only_the_sites_own_cookies_are_kept():
    domains = [".bbc.co.uk", "www.bbc.co.uk", "account.bbc.co.uk", ".bank.co.uk", "notbbc.co.uk"]
    access = Access(cookies=[Cookie(domain=domain, name="a", value="1") for domain in domains])
    kept = access.with_cookies_for("https://www.bbc.co.uk/feed").cookies
    assert [cookie.domain for cookie in kept] == domains[:3]


@pytest.mark.parametrize(
    ("page", "sent"),
    [
        ("https://me:pw@own.test/p?t=1#part", "https://own.test/p?t=1"),
        ("https://own.test:444/p?t=1", "https://own.test:444/"),
        ("https://page.test?t=1", "https://page.test/"),
        ("https://page.test:port/?t=1", ""),
    ],
)
def test_a_referer_is_whole_only_within_its_origin(page, sent):
    assert referer_for(page, OWN) == sent
