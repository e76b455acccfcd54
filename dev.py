"""Install sersplat from this checkout into .venv, then run the demo, the app or the checks."""

import argparse
import os
import re
import subprocess
import sys
import sysconfig
import tomllib
import venv
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PLUGINS = sorted(str(folder) for folder in (ROOT / "plugins").glob("sersplat-*"))
PYTEST = ("pytest", "--quiet", "--numprocesses=auto", "--dist=loadfile", "tests", "plugins")


def run(*command: str) -> None:
    print("+", *command, flush=True)
    if status := subprocess.run(command, cwd=ROOT).returncode:
        sys.exit(status)


def programs(home: Path) -> Path:
    return Path(sysconfig.get_path("scripts", "venv", {"base": home}))


def tool(module: str, *arguments: str, home: Path = VENV) -> None:
    run(str(programs(home) / "python"), "-m", module, *arguments)


@cache
def install(*packages: str, home: Path = VENV, pins: tuple[str, ...] = ()) -> None:
    if not home.exists():
        # With the system's packages in sight, an installed torch is not downloaded again.
        venv.create(home, system_site_packages=not pins, with_pip=True, symlinks=os.name != "nt")
    os.environ["PATH"] = f"{programs(home)}{os.pathsep}{os.environ['PATH']}"
    editable = (f"--editable={each}" for each in packages)
    tool("pip", "install", "--quiet", "--disable-pip-version-check", *editable, *pins, home=home)


def demo() -> None:
    install(".")
    tool("sersplat", "demo")


def app() -> None:
    install(".")
    tool("sersplat", "app")


def test() -> None:
    install(".[dev]", *PLUGINS)
    run("cargo", "test", "--quiet", "--package", "sersplat-kernels")
    tool(*PYTEST)


def lowest() -> None:
    """The Python tests, with every dependency at the lowest version that pyproject.toml allows."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    needed = [*project["dependencies"], *project["optional-dependencies"]["dask"]]
    home = ROOT / ".venv-lowest"
    install(".[dev]", *PLUGINS, home=home, pins=tuple(each.replace(">=", "==") for each in needed))
    tool(*PYTEST, home=home)


def lint() -> None:
    install(".[dev]", *PLUGINS)
    tool("ruff", "check")
    tool("ruff", "format", "--check")
    tool("mypy")
    run("cargo", "fmt", "--check")
    run("cargo", "clippy", "--quiet", "--workspace", "--all-targets", "--", "-D", "warnings")


def portable() -> None:
    """What can be checked of a release without its systems. It needs actionlint, and Rust's `std` for each target."""
    install(".[dev]", *PLUGINS)
    tool("mypy", "--platform=win32")
    workflow = ROOT / ".github" / "workflows" / "release.yml"
    run("actionlint", str(workflow))
    for target in re.findall(r"target: ([\w-]+) }", workflow.read_text(encoding="utf-8")):
        run("cargo", "check", "--quiet", "--workspace", "--all-targets", f"--target={target}")


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (demo, app, test, lint, lowest, portable)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="+", choices=jobs)
    for name in parser.parse_args().jobs:
        jobs[name]()
