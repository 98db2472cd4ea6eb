"""The compose file, with its commands run as local processes. No image is built."""

import os
import re
import sys
from pathlib import Path

import pytest
import yaml

import tugline
from app.runtime.broker import free_port
from tests.support.samples import SplitArchive, tree
from tests.support.wait import wait_for

COMPOSE = Path(tugline.__file__).parent.parent / "docker" / "compose.yaml"
SECRETS = {"POSTGRES_PASSWORD": "p", "REDIS_PASSWORD": "r", "TUGLINE_API_TOKEN": "token"}


def test_docker_compose_accepts_the_file(home):
    if not (program := os.environ.get("TUGLINE_TEST_COMPOSE")):
        pytest.skip("missing: Docker Compose")
    done = home.execute(
        [program, "-f", COMPOSE, "--profile", "bot", "config", "--services"], SECRETS
    )
    assert sorted(done.wait().stdout.split()) == sorted(
        yaml.safe_load(COMPOSE.read_text())["services"]
    )


def test_its_commands_and_health_checks_work_together(home, postgres, server):
    home.env["TUGLINE_DATABASE_URL"] = postgres.new_database()
    home.start_broker()
    text = re.sub(r"\$\{(\w+)[^}]*\}", lambda match: SECRETS[match[1]], COMPOSE.read_text())
    ours = {
        name: part for name, part in yaml.safe_load(text)["services"].items() if "build" in part
    }
    # Only addresses are replaced. Each part has a home of its own, as in a container.
    local = {
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        "TUGLINE_PARTS_DIR": str(home.folder / "parts"),
        "TUGLINE_PORT": str(free_port()),
        "FLOWER_PORT": str(free_port()),
        "FLOWER_ADDRESS": "127.0.0.1",
    }
    home.env["TUGLINE_PARTS_DIR"] = local["TUGLINE_PARTS_DIR"]
    addresses = {name: home.env[name] for name in ("TUGLINE_DATABASE_URL", "TUGLINE_BROKER_URL")}

    def run(name, command):
        own_home = {"TUGLINE_HOME": str(home.path / name)}
        return home.execute(command, ours[name]["environment"] | local | addresses | own_home)

    def is_healthy(name):
        assert started[name].returncode is None, started[name]
        return run(name, ours[name]["healthcheck"]["test"][1:]).wait().returncode == 0

    assert run("ao3", ours["ao3"]["healthcheck"]["test"][1:]).wait().returncode == 1
    started = {name: run(name, part["command"]) for name, part in ours.items()}
    assert "DISCORD_TOKEN" in started.pop("bot").wait().stderr
    for name in started:
        wait_for(lambda name=name: is_healthy(name), timeout=120, what=name)
    archive = SplitArchive(server)
    extraction = home.client().submit_downloads(archive.urls, home.out)[-1]
    home.wait_until(extraction, "COMPLETED")
    assert tree(home.out / "t") == archive.files
    for command in started.values():
        command.process.terminate()
    for command in started.values():
        command.wait()
    assert home.client().status().workers == []


def test_the_containers_share_the_folder_that_holds_the_limits():
    parts = yaml.safe_load(COMPOSE.read_text())["services"]
    image = COMPOSE.with_name("Dockerfile").read_text()
    locks = re.search(r"TUGLINE_HOME=(\S+)", image)[1] + "/locks"
    assert all(f"locks:{locks}" in parts[name]["volumes"] for name in ("downloads", "media"))
    assert locks in re.search(r"install -d -o tugline.*", image)[0].split()
