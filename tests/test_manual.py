"""The manual agrees with the code, and the names that it makes public stay."""

import ast
import inspect
import re
from pathlib import Path

import pytest
import typer

from app.cli.main import cli
from app.client import Client
from app.core.settings import Settings
from app.files.releases.manifest import load_manifest
from app.jobs.models import EventType, Status
from app.jobs.views.documents import JobView
from app.lanes import REGISTRY, request_model
from app.media.errors import Reason
from scripts import reference
from tests.support.manual import ROOT, blocks, text

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
CODE = r"[A-Z][A-Z0-9_]{2,}"


def each_page(test):
    return pytest.mark.parametrize("page", PAGES, ids=lambda p: str(p.relative_to(ROOT)))(test)


def test_the_generated_pages_are_current():
    for path, wanted in reference.pages().items():
        assert path.read_text() == wanted, "Run: .venv/bin/python -m scripts.reference"


def capitalised_strings():
    """Each string in the source that is spelt like a code, with the node that holds it."""
    for path in (p for top in ("app", "tasks", "bots") for p in (ROOT / top).rglob("*.py")):
        for parent in ast.walk(ast.parse(path.read_text())):
            for node in ast.iter_child_nodes(parent):
                if isinstance(node, ast.Constant) and re.fullmatch(CODE, str(node.value)):
                    yield node.value, parent


def could_be_a_code(string, parent):
    """A code has two words, or is passed to a call along with its message."""
    if isinstance(parent, ast.keyword):
        return parent.arg == "code"
    is_passed = isinstance(parent, ast.Call) and len(parent.args) > 1
    return "_" in string.strip("_") or is_passed


NOT_CODES = {
    *Status,
    *EventType,
    *(field.alias for field in Settings.model_fields.values()),
    # Environment variables.
    *("DJANGO_SETTINGS", "FLOWER_BASIC_AUTH", "LC_ALL", "PLAYWRIGHT_BROWSERS_PATH", "SPT_NOENV"),
    *("SSL_CERT_DIR", "SSL_CERT_FILE", "TUGLINE_PRIVATE_RUNTIME", "TUGLINE_STATUS"),
    "XDG_CACHE_HOME",
    # Names from SQL, Unicode, HTTP, HLS, Chromium, aria2 and POSIX.
    *("BEGIN", "NFC", "NFKC", "NFKD", "GET", "POST", "IMPORT", "VALUE", "ERR_CERT", "PC_NAME_MAX"),
    *("POS_CUR", "POS_END", "POS_SET", "AO3", "CONTENT_TYPE", "USER_AGENT"),
}


def test_the_page_on_errors_lists_exactly_the_codes():
    first_cells = re.findall(r"^\|.*?\|", text("reference/errors.md"), re.M)
    listed = set(re.findall(f"`({CODE})`", "".join(first_cells)))
    strings = list(capitalised_strings())
    reasons = set(Reason.__members__)
    codes = {string for string, parent in strings if could_be_a_code(string, parent)} | reasons
    assert codes - NOT_CODES - listed == set()
    assert listed - {string for string, _ in strings} - reasons == set()


def test_the_python_page_lists_real_methods_and_every_field():
    methods, fields = text("reference/python.md").split("## The job document")
    calls = dict(re.findall(r"`(\w+)\((.*?)\)`", methods.partition("These queue jobs")[2]))
    assert len(calls) >= 17
    for name, arguments in calls.items():
        keywords = set(re.findall(r"\w+", arguments)) - {"id", "timedelta"}
        taken = set(inspect.signature(getattr(Client, name)).parameters)
        if (model := name.removeprefix("submit_")) in REGISTRY.requests:
            taken |= set(request_model(model).model_fields)
        assert keywords <= taken, name
    assert [name for name in JobView.model_fields if f"`{name}`" not in fields] == []


@each_page
def test_commands_and_flags_exist(page):
    commands = typer.main.get_command(cli).commands
    for name, rest in re.findall(r"(?:^\s*|`)tugline ([a-z]+)([^`\n#]*)", page.read_text(), re.M):
        command = commands[name]
        if rest and hasattr(command, "commands"):
            command = command.commands[rest.split()[0]]
        flags = {flag for parameter in command.params for flag in parameter.opts}
        assert set(re.findall(r" (--?[a-z][\w-]*)", rest)) <= flags, name


@each_page
def test_links_and_source_paths_exist(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
    paths = re.findall(r"`((?:app|bots|docs|scripts|tasks|tests)/[\w./-]*)`", page.read_text())
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_the_readme_links_to_every_page():
    linked = re.findall(r"\]\(([^)#]*\.md)", (ROOT / "README.md").read_text())
    assert set(PAGES) - {ROOT / name for name in linked} == {ROOT / "README.md"}


def test_the_operators_sql_works(any_home):
    Path("manifest.json").write_text(*blocks("how-to/mod.md", "json"))
    *parts, extraction = any_home.client().submit_release(load_manifest("manifest.json"))
    first, *others = blocks("reference/troubleshooting.md", "sql")
    assert sorted(any_home.sql(first.replace("ID", extraction.id))) == sorted(
        (part.id, "PENDING") for part in parts
    )
    assert [any_home.sql(query) for query in others] == [[], [], []]
