"""Downloads and extractions."""

import filecmp
import random
import shutil
import time
from functools import partial
from pathlib import Path

from benchmarks.bench import (
    MIB,
    TUGLINE,
    Bench,
    Environment,
    PeakMemory,
    Service,
    report,
    report_growth,
    report_ratio,
    require,
    run,
)
from benchmarks.nginx import nginx
from benchmarks.site import LINK_RATE

SEVEN_ZIP = shutil.which("7zz") or "7z"


def assets(bench: Bench) -> None:
    names = _make_assets(bench)

    def aria2() -> float:
        with bench.scratch() as out:
            (out / "urls").write_text("\n".join(_asset_urls(bench, names)))
            took = run(["aria2c", "-j4", "-x8", "-s8", "-k1M", "-q", "-i", "urls"], cwd=out)
            took += sum(run([SEVEN_ZIP, "x", f"-o{n}", f"{n}.7z.001"], cwd=out) for n in names)
            _check_assets(bench, out, names)
            return took

    with bench.service() as service:
        served, cold, theirs = bench.medians(
            partial(_get_assets, bench, names, service.env),
            partial(_get_assets, bench, names),
            aria2,
        )
    link_s = sum(path.stat().st_size for path in bench.www.glob("asset?.7z.*")) / LINK_RATE
    report_ratio("Four 7z assets on a throttled link", served, "the link alone", link_s, 1.12)
    report_ratio("  cold", cold, "aria2c + 7zz", theirs, 0.9)


def assets_growth(bench: Bench) -> None:
    names = _make_assets(bench)
    for copy in range(1, 5):
        for volume in list(bench.www.glob("asset?.7z.*")):
            volume.with_name(volume.name.replace(".7z", f"-{copy}.7z")).hardlink_to(volume)
    every = names + [f"{name}-{copy}" for copy in range(1, 5) for name in names]
    report_growth("Release", lambda scale: _get_assets(bench, every[: 2 * scale]))


def big_file(bench: Bench) -> None:
    source = _write_noise(bench.www / "big.bin", bench.sized(1024))

    def timed(fetch: partial[float]) -> float:
        with bench.scratch() as out:
            took = fetch(out)
            require(filecmp.cmp(source, out / "big.bin", shallow=False), "the file differs")
            return took

    def curl(then: str, out: Path) -> float:
        return run(["sh", "-c", f"curl -sfO --cacert {certificate} {url} {then}"], cwd=out)

    with (
        nginx(bench) as (site, certificate, _),
        bench.service({"SSL_CERT_FILE": str(certificate)}) as service,
    ):
        url = f"{site}/big.bin"
        cli, api, plain, flushed = bench.medians(
            partial(timed, partial(_by_command, service, url)),
            partial(timed, partial(_by_client, service, url)),
            partial(timed, partial(curl, "")),
            partial(timed, partial(curl, "&& sync big.bin")),
        )
    source.unlink()
    report_ratio("One 1 GiB file over HTTPS", cli, "curl", plain, 1.0)
    report_ratio("  through the Python client", api, "curl", plain, 1.0)
    report_ratio("  the command, against a flushed file", cli, "curl + sync", flushed, None)


def small_files(bench: Bench) -> None:
    source = bench.folder / "many"
    chance = random.Random(0)
    for number in range(5000):
        (source / str(number % 50)).mkdir(parents=True, exist_ok=True)
        text = chance.randbytes(chance.randrange(200, 2000)).hex()
        (source / str(number % 50) / f"{number}.txt").write_text(text)
    run([SEVEN_ZIP, "a", bench.www / "many.7z", "."], cwd=source)
    url = f"{bench.site}/fast/many.7z"

    def timed(fetch: partial[float]) -> float:
        with bench.scratch() as out:
            took = fetch(out)
            run(["diff", "-r", source, out / "many"])
            return took

    def seven_zip(archive: Path, out: Path) -> float:
        return run([SEVEN_ZIP, "x", "-omany", archive], cwd=out)

    with bench.service() as service, bench.service(seven_zip="none") as bare:
        cli, api, without, theirs = bench.medians(
            partial(timed, partial(_by_command, service, url)),
            partial(timed, partial(_by_client, service, url)),
            partial(timed, partial(_by_command, bare, url)),
            partial(timed, partial(seven_zip, bench.www / "many.7z")),
        )
    for work, ours in (
        ("A 7z of 5,000 files, service running", cli),
        ("  through the Python client", api),
    ):
        figures = f"{ours:.2f} s; 7zz {theirs:.2f} s; {ours - theirs:+.2f} s"
        report(work, figures, "<= +0.5 s", ours <= theirs + 0.5)
    report("  the command, with py7zr alone", f"{without:.2f} s")


def memory(bench: Bench) -> None:
    """Half is stored noise. The other half is compressed, and is quick to pack."""
    noise, text = _write_noise(bench.folder / "noise.bin", 1024), bench.folder / "text.bin"
    with text.open("wb") as file:
        file.writelines(random.Random(n).randbytes(MIB // 64) * 64 for n in range(1024))
    run([SEVEN_ZIP, "a", "-mx0", bench.www / "huge.7z", noise])
    run([SEVEN_ZIP, "a", "-mx1", bench.www / "huge.7z", text])
    for engine, settings in (("7-Zip", {}), ("py7zr", {"seven_zip": "none"})):
        env = bench.env(**settings)
        with bench.scratch() as out:
            with PeakMemory() as peak:
                run([TUGLINE, "get", f"{bench.site}/fast/huge.7z", "-o", out], env)
            for source in (noise, text):
                require(filecmp.cmp(source, out / "huge" / source.name, False), "a file differs")
        figures = f"{peak.megabytes:.0f} MB in the largest process"
        report(f"A 2 GiB archive, {engine}", figures, "<= 200 MB", peak.megabytes <= 200)
    for path in (noise, text, bench.www / "huge.7z"):
        path.unlink()


def _by_command(service: Service, url: str, out: Path) -> float:
    return run([TUGLINE, "get", url, "-o", out], service.env)


def _by_client(service: Service, url: str, out: Path) -> float:
    started = time.perf_counter()
    service.client.wait(service.client.submit_downloads(url, out))
    return time.perf_counter() - started


def _write_noise(path: Path, mebibytes: int) -> Path:
    chance = random.Random(0)
    with path.open("wb") as file:
        for _ in range(mebibytes):
            file.write(chance.randbytes(MIB))
    return path


def _make_assets(bench: Bench) -> list[str]:
    """Data of seven bits a byte, so that LZMA compresses it and has real work to undo."""
    names = [f"asset{number}" for number in range(4)]
    seven_bits = bytes(range(128)) * 2
    for name in names:
        if not (source := bench.folder / f"{name}.bin").exists():
            source.write_bytes(
                random.Random(name).randbytes(bench.sized(35 * MIB)).translate(seven_bits)
            )
            run([SEVEN_ZIP, "a", f"-v{bench.sized(8 * MIB)}b", bench.www / f"{name}.7z", source])
    return names


def _asset_urls(bench: Bench, names: list[str]) -> list[str]:
    volumes = (path for name in names for path in sorted(bench.www.glob(f"{name}.7z.*")))
    return [f"{bench.site}/slow/{path.name}" for path in volumes]


def _get_assets(bench: Bench, names: list[str], env: Environment | None = None) -> float:
    env = env or bench.env()
    with bench.scratch() as out:
        took = run([TUGLINE, "get", *_asset_urls(bench, names), "-o", out], env)
        _check_assets(bench, out, names)
        return took


def _check_assets(bench: Bench, out: Path, names: list[str]) -> None:
    for name in names:
        file = f"{name.partition('-')[0]}.bin"
        require(filecmp.cmp(bench.folder / file, out / name / file, False), f"{name} differs")
