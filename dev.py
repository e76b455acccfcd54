"""Install sersplat from this checkout into .venv, then run the demo, the tests or the linters."""

import argparse
import os
import subprocess
import sys
import sysconfig
import venv
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PROGRAMS = Path(sysconfig.get_path("scripts", "venv", {"base": VENV}))
PLUGINS = sorted(str(folder) for folder in (ROOT / "plugins").glob("sersplat-*"))


def run(*command: str) -> None:
    print("+", *command, flush=True)
    if status := subprocess.run(command, cwd=ROOT).returncode:
        sys.exit(status)


def tool(module: str, *arguments: str) -> None:
    run(str(PROGRAMS / "python"), "-m", module, *arguments)


@cache
def install(*packages: str) -> None:
    if not VENV.exists():
        # With the system's packages in sight, an installed torch is not downloaded again.
        venv.create(VENV, system_site_packages=True, with_pip=True, symlinks=os.name != "nt")
    os.environ["PATH"] = f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}"
    tool("pip", "install", "--quiet", "--disable-pip-version-check", *(f"--editable={each}" for each in packages))


def demo() -> None:
    install(".")
    tool("sersplat", "demo")


def test() -> None:
    install(".[dev]", *PLUGINS)
    run("cargo", "test", "--quiet", "--package", "sersplat-kernels")
    tool("pytest", "--quiet", "--numprocesses=auto", "--dist=loadfile", "tests", "plugins")


def lint() -> None:
    install(".[dev]", *PLUGINS)
    tool("ruff", "check")
    tool("ruff", "format", "--check")
    tool("mypy")
    run("cargo", "fmt", "--check")
    run("cargo", "clippy", "--quiet", "--workspace", "--all-targets", "--", "-D", "warnings")


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (demo, test, lint)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="+", choices=jobs)
    for name in parser.parse_args().jobs:
        jobs[name]()
