import pytest
from playwright.sync_api import expect, sync_playwright

from app.media.browser.chromium import find_chromium
from app.media.browser.process import FLAGS
from tests.web.serving import Web, serve_with


@pytest.fixture
def home(home, server):
    return serve_with(home, server)


@pytest.fixture
def web(home):
    """No worker runs what is submitted. Name `any_home` first to use both databases."""
    with Web(home.client()) as running:
        yield running


@pytest.fixture(scope="module")
def browser():
    if not (program := find_chromium(None)):
        pytest.skip("missing: Chromium")
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=program, args=FLAGS)
        yield chromium
        chromium.close()


_PROBLEMS = pytest.StashKey()
_REPORT_ERROR_TOASTS = """new MutationObserver(() => {
    const text = document.querySelector("#toast.error")?.textContent;
    if (text) console.error(`Toast: ${text}`);
}).observe(document, { subtree: true, childList: true })"""


def _described(message):
    return f"{message.text} at {message.location['url']}"


@pytest.fixture
def expected_errors():
    """Parts of the console's errors and of error toasts that a test causes on purpose."""
    return ["401 (Unauthorized)", "/favicon.ico"]  # Of the login page, and of other sites.


@pytest.fixture
def page(browser, expected_errors, request):
    """Fails the test on a script's exception, an error in the console, or an error toast."""
    expect.set_options(timeout=60_000)
    problems = request.node.stash[_PROBLEMS] = []
    with browser.new_context(viewport={"width": 1280, "height": 900}) as context:
        context.set_default_timeout(60_000)
        context.add_init_script(_REPORT_ERROR_TOASTS)
        page = context.new_page()
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("console", lambda said: said.type == "error" and problems.append(_described(said)))
        yield page


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    """Not at teardown, when the page may outlive its server."""
    yield
    if problems := item.stash.get(_PROBLEMS, None):
        expected = item.funcargs["expected_errors"]
        assert [text for text in problems if not any(part in text for part in expected)] == []
