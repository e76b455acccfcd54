"""Every example in the README and the docs is run, on simulated files with the names that the examples use."""

import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from instrument_files import wdf
from synthetic import SHIFTS, standard

from sersplat import demo
from sersplat.cli.simulate import write_simulated
from sersplat.files.spectra_table import write_spectra
from sersplat.plugin.registry import Installed

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# tests/test_cluster.py and tests/plugin/test_pages.py run these.
ELSEWHERE = {"cluster.md", "plugin-tutorial.md", "plugins.md"}
# .ci/run is these commands; the benchmarks take too long.
SET_UP = ("python3 dev.py", "source .venv/", "pip install", "python -m benchmarks")
# These never end by themselves. tests/watching and tests/app run them.
ENDLESS = ("sersplat watch", "sersplat app")
BRIEF = {"steps": 2, "scenes": 16, "tuning_steps": 2}
BLOCK = re.compile(r'^```(\w*)(?: title="(.+?)")?\n(.*?)^```', re.DOTALL | re.MULTILINE)


def write_spots(folder, spectra, names):
    for number, (name, values) in enumerate(zip(names, spectra.intensities, strict=True)):
        (folder / name).mkdir(parents=True, exist_ok=True)
        np.savetxt(folder / name / f"{number}.txt", np.column_stack([spectra.shifts, values]))


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder, library, samples = tmp_path_factory.mktemp("files"), demo.library(3), demo.samples(2, seed=1)
    write_simulated(demo.samples(3), folder)
    (folder / "samples.csv").rename(folder / "standards.csv")
    (folder / "truth.csv").rename(folder / "amounts.csv")
    write_simulated(samples, folder)
    write_spectra(folder / "library.csv", library.parts, label="substance")
    write_spots(folder / "references", library.spectra, library.spectra.names)
    write_spots(folder / "spots", samples.spectra[:6], ["apple", "spinach"] * 3)
    write_spots(folder, samples.spectra[:2], ["day2"] * 2)
    np.savetxt(folder / "polystyrene.txt", np.column_stack([SHIFTS, standard("polystyrene").intensities[0]]))
    y, x = np.indices((3, 4), dtype=float).reshape(2, -1)
    (folder / "map.wdf").write_bytes(wdf(samples.spectra.intensities[:12], demo.SHIFTS, origins=[(3, 5, x), (4, 5, y)]))
    shutil.copytree(ROOT / "configs", folder / "configs")
    return folder


@pytest.fixture
def brief_training(monkeypatch):
    create = Installed.create

    def briefly(self, options=None):
        brief = {key: value for key, value in BRIEF.items() if key in self.load().Options.model_fields}
        return create(self, {**(options or {}), **brief})

    monkeypatch.setattr(Installed, "create", briefly)


@pytest.mark.usefixtures("brief_training")
@pytest.mark.parametrize("page", [page for page in PAGES if page.name not in ELSEWHERE], ids=lambda page: page.name)
def test_the_examples_run(cli, page, files, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "work"))
    names = {}
    for language, title, code in BLOCK.findall(page.read_text(encoding="utf-8")):
        assert language, "say what each block is, or it would not be run"
        if title:
            Path(title).write_text(code, encoding="utf-8")
        elif language == "python":
            exec(code, names)
        elif language == "sh":
            for line in (line for line in code.splitlines() if not line.startswith(SET_UP + ENDLESS)):
                program, *arguments = shlex.split(line, comments=True)
                assert program == "sersplat"
                status, _, said = cli(*arguments)
                assert status == 0, said


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
