"""The manual agrees with the code, and the names that it makes public stay."""

import inspect
import re
from pathlib import Path

import pytest
import typer

import tugline
from app.cli.main import cli
from app.client import Client
from app.core.settings import Settings
from app.files.releases.manifest import load_manifest
from app.jobs.views.documents import JobView
from app.lanes import REGISTRY, request_model

ROOT = Path(tugline.__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def text(page):
    return (ROOT / "docs" / page).read_text()


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", text(page), re.DOTALL)


def test_the_settings_page_lists_exactly_the_settings():
    names = re.findall(r"`(\w+)`", "".join(re.findall(r"^\|.*?\|", text("settings.md"), re.M)))
    assert set(names) == {field.alias for field in Settings.model_fields.values()} | set(
        REGISTRY.config
    )


def test_the_python_page_lists_real_methods_and_every_field():
    methods, fields = text("python.md").split("## The job document")
    cells = "".join(re.findall(r"^\|.*?\|", methods, re.M))
    calls = dict(re.findall(r"`(\w+)\((.*?)\)`", cells))
    assert len(calls) >= 17
    for name, arguments in calls.items():
        keywords = set(re.findall(r"\w+", arguments)) - {"id", "timedelta"}
        taken = set(inspect.signature(getattr(Client, name)).parameters)
        if (model := name.removeprefix("submit_")) in REGISTRY.requests:
            taken |= set(request_model(model).model_fields)
        assert keywords <= taken, name
    assert [name for name in JobView.model_fields if f"`{name}`" not in fields] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_flags_and_links_exist(page):
    commands = typer.main.get_command(cli).commands
    for name, rest in re.findall(r"(?:^\s*|`)tugline ([a-z]+)([^`\n#]*)", page.read_text(), re.M):
        command = commands[name]
        if rest and hasattr(command, "commands"):
            command = command.commands[rest.split()[0]]
        flags = {flag for parameter in command.params for flag in parameter.opts}
        assert set(re.findall(r" (--?[a-z][\w-]*)", rest)) <= flags, name
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_example_manifest_and_the_operators_sql_work(any_home):
    Path("manifest.json").write_text(*blocks("releases.md", "json"))
    *parts, extraction = any_home.client().submit_release(load_manifest("manifest.json"))
    first, *others = blocks("troubleshooting.md", "sql")
    assert sorted(any_home.sql(first.replace("ID", extraction.id))) == sorted(
        (part.id, "PENDING") for part in parts
    )
    assert [any_home.sql(query) for query in others] == [[], [], []]
