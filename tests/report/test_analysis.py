import base64
import gc
import hashlib
import html
import json
import re
import weakref
import zlib
from dataclasses import replace

import numpy as np
import pytest
from report.cases import SHIFTS, made_up, troubled

import sersplat
from sersplat import demo
from sersplat.errors import UsageError
from sersplat.report import analysis, listing, provenance, save_report, selection, wording
from sersplat.report.analysis import Report


def unpack(packed):
    text, _, tail = zlib.decompress(base64.b64decode(packed)).partition(b"\0")

    def decoded(item):
        if "planes" not in item:
            return item
        planes = np.frombuffer(tail, np.uint8, item["planes"] * item["count"], item["at"]).reshape(item["planes"], -1)
        codes = 256 ** np.arange(item["planes"]) @ planes
        return item["start"] + item["step"] * np.cumsum(np.where(codes % 2, codes // 2, -codes // 2))

    return json.loads(text, object_hook=decoded)


def written(path, *chunks, inputs=()):
    """The page's visible text, and its data."""
    report = Report(path, inputs)
    for chunk in chunks:
        report.add(chunk)
    report.write()
    page = path.read_text(encoding="utf-8")
    body = page[page.index("<main>") : page.index("</main>")]
    data = json.loads(re.search(r'<script type="application/json" id="data">(.*?)</script>', page)[1])
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", body)).split()), data


@pytest.fixture
def path(tmp_path):
    return tmp_path / "report.html"


def test_the_answer_comes_first_and_each_flag_shown_is_explained(path):
    text, _ = written(path, troubled())
    assert text.index("4 samples: found thiram in 2") < text.index("4.32 µM (3.50–5.25)") < text.index("supporting")
    for flag in ("unknown", "ambiguous", "no_signal"):
        assert wording.FLAGS[flag] in text
    assert "saturated" not in text
    assert "Simulated" not in text
    assert "leaves out" not in text


def test_a_dead_spectrum_does_not_read_as_a_clean_sample(path):
    text, _ = written(path, troubled())
    assert "dead no signal no signal no signal" in text
    assert "No substance of the library was found" not in text


def test_simulated_spectra_are_labelled(path):
    simulated = made_up([[1], [0]], metadata={"origin": np.array(["simulated"] * 2, object)})
    assert "Simulated data: these spectra" in written(path, simulated)[0]
    assert "Simulated data: 2 of these 3 spectra" in written(path, made_up([[1]]), simulated)[0]


def test_provenance_has_the_version_the_settings_and_a_hash_of_each_file(path, tmp_path, monkeypatch):
    monkeypatch.setattr(provenance, "MOST_FILES", 2)
    (tmp_path / "spots").mkdir()
    files = [tmp_path / "library.csv", *(tmp_path / "spots" / f"{name}.csv" for name in "abc")]
    for file in files:
        file.write_text(file.name)
    digests = [hashlib.sha256(file.read_bytes()).hexdigest() for file in files]
    text, _ = written(path, troubled(), inputs=[files[0], tmp_path / "spots"])
    rest = hashlib.sha256(f"{digests[2]}\n{digests[3]}\n".encode()).hexdigest()
    for words in (f"sersplat {sersplat.__version__}", "seed 5", "known tests 3.4", "threshold = 7", "abc123", rest):
        assert words in text
    assert f"{files[0]} {digests[0]} {files[1]} {digests[1]} 2 more files" in text


@pytest.mark.parametrize("name", ["samples.html", "report.csv", "nowhere/report.html"])
def test_a_bad_path_is_refused_at_once(tmp_path, name):
    (tmp_path / "samples.html").write_text("mine")
    with pytest.raises(UsageError, match="cannot write"):
        Report(tmp_path / name, [tmp_path / "samples.html"])


def test_chunks_are_let_go(path):
    report, chunk = Report(path), made_up(np.ones((30, 2)), metadata={"x": np.arange(30.0), "y": np.zeros(30)})
    held = [weakref.ref(array) for array in (chunk.spectra[0].intensities, chunk.amount, chunk.present)]
    report.add(chunk)
    del chunk
    gc.collect()
    assert [reference() for reference in held] == [None] * 3


def test_each_fit_is_of_its_own_spectrum_on_its_own_axis(path):
    """Though samples share a name, and come on two axes."""
    chunks = [
        made_up([[1, 0]], samples=["same"], first=row, shifts=shifts, network=True)
        for row, shifts in enumerate([SHIFTS, SHIFTS[::3], SHIFTS])
    ]
    cards = dict(written(path, *chunks)[1]["cards"])
    for row, chunk in enumerate(chunks):
        fit, attention = map(unpack, re.findall(r'data-packed="(.*?)"', unpack(cards[row])))
        for y in (fit["data"][0]["y"], attention["data"][0]["y"]):
            np.testing.assert_allclose(y, chunk.spectra[0].intensities[0], atol=0.02)


def test_the_limits_hold_with_a_large_library_and_long_spectra(path, monkeypatch):
    """With smaller budgets, so that few samples overrun each. `benchmarks.report` runs the full size."""
    monkeypatch.setattr(analysis, "MOST_BYTES", 5_800_000)
    monkeypatch.setattr(listing, "MOST_BYTES", 20_000)
    monkeypatch.setattr(listing, "BLOCK", 200)
    rng, shifts = np.random.default_rng(0), np.linspace(400, 1800, 6000)
    chunks = (made_up(rng.random((200, 2000)) < 0.002, first=first, shifts=shifts) for first in range(0, 1000, 200))
    text, data = written(path, *chunks)
    assert 5_700_000 < path.stat().st_size <= 5_800_000
    assert f"fits of {len(data['cards'])} of the 1,000 samples" in text
    assert re.search(r"After the first \d+ samples, the table lists only a selection", text)


def test_kept_samples_are_listed_though_the_table_is_full(path, monkeypatch):
    monkeypatch.setattr(listing, "MOST_BYTES", 1)
    monkeypatch.setattr(listing, "BLOCK", 10)
    monkeypatch.setattr(selection, "MOST_FITS", 5)
    _, data = written(path, made_up(np.ones((100, 1)), flags={"unknown": np.arange(100) == 97}))
    listed = {}
    for block in data["blocks"]:
        entries = unpack(block["packed"])
        rows = block["first"] + np.arange(len(entries["names"])) + entries["skipped"]
        listed |= zip(rows.tolist(), entries["names"], strict=True)
    assert listed == {row: f"s{row}" for row in {*range(10), 97, *dict(data["cards"])}}
    assert data["listed"] == len(listed)


def test_a_result_with_no_fits_or_no_spectra_still_has_a_report(path, tmp_path):
    assert "the spectrum is shown alone" in written(path, replace(troubled(), method=None))[0]
    troubled().save(tmp_path / "result.csv", all=True)
    text, _ = written(path, sersplat.Result.read(tmp_path / "result.csv"))
    assert "4.32 µM (3.50–5.25)" in text
    assert "no spectrum to draw" in text


def test_any_text_can_be_written(path):
    text, _ = written(path, made_up([[1], [1]], samples=["caf\udce9\x1b[2J", "x" * 1_000_000]))
    assert r"caf\udce9\x1b[2J" in text
    assert len(text) < 10_000


def test_a_network_is_explained_for_each_sample_and_as_a_whole(path):
    text, _ = written(path, made_up(np.ones((3, 1)), network=True))
    assert text.count("Attention") == 3
    assert "Training" in text
    assert "Training" not in written(path, troubled())[0]


def test_the_default_method_gives_a_fit_for_each_sample(path):
    save_report(sersplat.analyze(demo.samples(1).spectra, demo.library(5)), path)
    page = path.read_text(encoding="utf-8")
    charts = [unpack(packed) for packed in re.findall(r'class="chart" data-packed="(.*?)"', page)]
    drawn = [{trace["name"] for trace in chart["data"]} for chart in charts]
    assert len(drawn) == 7
    assert all({"measured", "fit", "residual"} < names and names & set(demo.SUBSTANCES) for names in drawn)
    assert "supporting bands" in page
