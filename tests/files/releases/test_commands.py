import json

from tests.files.releases.test_links import FILES, LINKS


def test_a_mod_from_install_to_removal(mod, home):
    def run(*arguments, status=0):
        done = home.run(*arguments)
        assert done.returncode == status, done
        return done

    game = home.cwd / "game"
    game.mkdir()
    mod.install(mod.asset("a", FILES), links=LINKS)
    assert "DIR" in run("enable", "mod", status=2).stderr
    run("enable", "mod", "--root", "GAME=game")

    newer = mod.asset("a", FILES | {"Mod/entry.lua": "newer"})
    manifest = {"releaseId": "mod", "assets": [newer], "symbolicLinks": LINKS}
    (home.cwd / "m.json").write_text(json.dumps(manifest))
    assert run("release", "m.json", "-o", home.out).stdout == f"{mod.root}\n"
    assert (game / "Mods/tech/Mod/entry.lua").read_text() == "newer"

    (mod.root / "a/hook.lua").unlink()
    assert run("verify", "mod", status=1).stdout == "missing  a/hook.lua\n"
    assert json.loads(run("verify", "mod", "--repair", "--json").stdout)["ok"]
    assert run("releases").stdout.splitlines()[1].split()[:3] == ["mod", "installed,enabled", "2"]
    run("remove", "mod")
    assert [*game.iterdir(), *home.out.iterdir()] == []
