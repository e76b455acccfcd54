"""The plugin pages are run, and their tables compared with the code. SERSPLAT_WRITE_DOCS=1 rewrites the tables."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial import ConvexHull

import sersplat
from sersplat.plugin.registry import KINDS, registry
from sersplat.testing import SUITES

DOCS = Path(__file__).parents[2] / "docs"


def write_files(page, folder):
    text = (DOCS / page).read_text(encoding="utf-8")
    files = dict(re.findall(r'```\w+ title="(.+?)"\n(.*?)```', text, re.DOTALL))
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(content, encoding="utf-8")
    return text, files


def run(command, folder):
    done = subprocess.run([sys.executable, "-m", *shlex.split(command)], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_tutorial_builds_a_working_plugin(tmp_path):
    text, files = write_files("plugin-tutorial.md", tmp_path)
    assert sum(content.count("\n") for content in files.values()) <= 45
    install, *commands = re.search(r"```sh\n(.*?)```", text, re.DOTALL)[1].splitlines()
    # pip would change the environment. Its build step alone leaves the entry point where `python -m` finds it.
    assert install == "pip install --editable ."
    build = "from setuptools import build_meta; build_meta.prepare_metadata_for_build_editable('.')"
    subprocess.run([sys.executable, "-c", build], cwd=tmp_path, check=True)

    tested, listed, *_, analysed = [run(command, tmp_path) for command in commands]
    assert "1 passed" in tested and "strength" in listed and "thiram" in analysed
    raw, flat = (sersplat.read(tmp_path / name)[0] for name in ("example/samples.csv", "flat.csv"))
    x, y = raw.shifts, raw.intensities[0].astype(float)
    lines = ConvexHull(np.column_stack([x, y])).equations
    a, b, c = lines[lines[:, 1] < 0].T[:, :, None]
    assert flat.intensities[0] == pytest.approx(y - 0.9 * (-(a * x + c) / b).max(axis=0), abs=0.1)


def test_the_references_example_passes(tmp_path):
    write_files("plugins.md", tmp_path)
    assert f"{len(SUITES['preprocessor']) + 1} passed" in run("pytest test_conformance.py", tmp_path)


def bundled():
    yield from ["| Kind | Name | What it does |", "|---|---|---|"]
    for kind in KINDS:
        for plugin in registry().of_kind(kind):
            if plugin.package == "sersplat":
                yield f"| {kind} | `{plugin.entry.name}` | {plugin.load().__doc__.strip().splitlines()[0]} |"


def checks():
    yield from ["| For | Check | What must hold |", "|---|---|---|"]
    for check in dict.fromkeys(check for suite in SUITES.values() for check in suite):
        kinds = [kind for kind, suite in SUITES.items() if check in suite]
        yield f"| {'all' if kinds == list(KINDS) else ', '.join(kinds)} | `{check.__name__}` | {check.__doc__} |"


@pytest.mark.parametrize("table", [bundled, checks])
def test_the_references_tables_match_the_code(table):
    page, name = DOCS / "plugins.md", table.__name__
    head, old, tail = re.split(f"<!-- /?{name} -->\n", page.read_text(encoding="utf-8"))
    new = "\n".join(table()) + "\n"
    if os.environ.get("SERSPLAT_WRITE_DOCS"):
        page.write_text(f"{head}<!-- {name} -->\n{new}<!-- /{name} -->\n{tail}", encoding="utf-8")
    else:
        assert old == new, "run this test with SERSPLAT_WRITE_DOCS=1"
