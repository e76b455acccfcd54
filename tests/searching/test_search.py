import numpy as np
import pandas as pd
import pytest
from benchmarks import search as benchmark
from synthetic import SHIFTS, bands, changed, library, mixed, names, pure

import sersplat
from sersplat import Library, Spectra
from sersplat.errors import InputError, UsageError
from sersplat.searching import Index

COUNT = 150


@pytest.fixture(scope="module")
def index():
    return Index(library(COUNT))


def one(k, shifts=SHIFTS, off=0.0, heights=1.0):
    values = pure(k, shifts - off, heights) + 8 * np.exp(-shifts / 700)
    return Spectra(np.random.default_rng(k).normal(values, 0.01), shifts, [f"holds s{k}"])


@pytest.mark.parametrize("seed", range(12))
def test_a_substance_is_found_on_another_instrument(index, seed):
    rng = np.random.default_rng(seed)
    shifts, off = np.arange(rng.uniform(200, 500), rng.uniform(1600, 3000), rng.uniform(0.5, 5)), rng.uniform(-20, 20)
    hits = sersplat.search(one(seed, shifts, off, rng.lognormal(0, 0.4, 10)), index)
    assert hits.substance[0, 0] == f"s{seed}"
    assert hits.shift[0, 0] == pytest.approx(off, abs=1.5)
    assert (np.diff([1, *hits.score[0], 0]) <= 0).all()


def test_the_first_hits_are_those_of_a_full_product():
    references, samples, truth = benchmark.simulated(1500)
    index = Index(references)
    first = sersplat.search(samples, index).substance[:, 0].astype(int)
    np.testing.assert_array_equal(first, benchmark.peer(index, samples)())
    np.testing.assert_array_equal(first, truth)


def test_a_list_depends_on_neither_its_length_nor_the_other_samples_nor_the_scale(index):
    samples = mixed(np.random.default_rng(0).uniform(size=(20, 8)))
    long, short = sersplat.search(samples, index, 20), sersplat.search(samples[7:9], index, 2)
    np.testing.assert_array_equal(short.substance, long.substance[7:9, :2])
    np.testing.assert_array_equal(short.score, long.score[7:9, :2])
    scaled = sersplat.search(changed(samples, 1e-6 * samples.intensities + 1), index, 1)
    np.testing.assert_allclose(scaled.score[:, 0], long.score[:, 0], atol=2e-3)


def test_a_substance_is_listed_once_by_its_best_form():
    other = np.arange(400.0, 2200, 0.8)
    forms = Library(*library(3).parts, Spectra(pure(0, other) + pure(50, other), other, ["s0"]))
    for sample in (one(0), changed(one(0), one(0).intensities + pure(50))):
        table = sersplat.search(sample, forms, 10).to_frame()
        assert table["substance"].is_unique
        assert (table["substance"][0], table["rank"].tolist()) == ("s0", list(range(1, len(table) + 1)))
        assert table["score"][0] > 0.95


def test_a_spike_is_not_matched_with_a_substance_of_one_band():
    lone = Spectra(1 / (1 + ((SHIFTS - SHIFTS[600]) / 3) ** 2), SHIFTS, ["lone"])
    spiked = one(1)
    spiked.intensities[0, 600] += 500
    assert sersplat.search(spiked, [library(), lone]).substance[0, 0] == "s1"


def test_samples_that_cannot_be_searched_keep_a_row_that_says_why():
    blank, noise = Spectra(pure(9), SHIFTS, ["blank"]), np.random.default_rng(0).normal(size=len(SHIFTS))
    dead = Spectra([0 * noise, noise], SHIFTS, ["flat", "dark"], {"well": "a"})
    samples = [dead, Spectra(pure(0), SHIFTS + 2000, ["far"]), one(0, SHIFTS[:200]), one(9)]
    hits = sersplat.search(samples, [library(), blank], 2)
    table = hits.to_frame().query("rank == 1")
    assert list(table)[:5] == ["sample", "rank", "substance", "score", "shift"]
    assert table["flags"].tolist() == ["no_signal", "no_signal", "little_overlap", "little_overlap", "blank"]
    assert table["substance"].tolist()[:3] == ["", "", ""]
    assert table["well"].tolist() == ["a", "a", "", "", ""]
    assert "blank" not in hits.substance
    assert set(hits.bands()["sample"]) == {"far", "holds s0", "holds s9"}
    assert "no hit" in hits._repr_html_()


def test_the_residual_shows_a_minor_unknown(index, tmp_path):
    amounts = np.zeros((3, 8))
    amounts[:2, :2], amounts[0, 7] = 1, 0.25
    samples = mixed(amounts, noise=0.003)
    samples.intensities[2] = 0
    assert sersplat.search(samples, index).substance[0, 0] in ("s0", "s1")
    sersplat.train(library()).save(tmp_path / "m.sersplat")
    for known in (library(), tmp_path / "m.sersplat"):
        hits = sersplat.search(samples, index, residual_of=known)
        assert (hits.substance[0, 0], hits.taken_out.tolist()) == ("s7", ["s0; s1", "s0; s1", ""])
        assert not {"s0", "s1"} & set(hits.substance.ravel())
        assert hits.to_frame().query("rank == 1")["flags"].tolist() == ["", "explained", "no_signal"]
    with pytest.raises(UsageError, match="one of the inputs"):
        sersplat.search(samples, index, residual_of=_saved(library(), tmp_path / "k.csv")).save(tmp_path / "k.csv")


def test_a_component_that_a_method_has_learnt_is_left_in_the_residual(index):
    amounts = np.zeros((60, 8))
    amounts[:, [0, 1, 7]] = np.random.default_rng(0).uniform(0.2, 1, (60, 3))
    amounts[::2, 7] = 0
    method = sersplat.train(library(), samples=mixed(amounts))
    assert "unknown 1" in method.substances
    hits = sersplat.search(mixed(amounts[1]), index, residual_of=method)
    assert (hits.substance[0, 0], hits.taken_out[0], hits.flags["explained"][0]) == ("s7", "s0; s1", False)


def _saved(references, path):
    references.spectra.to_frame().rename(columns={"sample": "substance"}).to_csv(path, index=False)
    return path


def test_the_bands_are_listed_with_the_hits_that_have_them():
    def drawn(*peaks):
        return sum(height * np.exp(-4 * np.log(2) * ((SHIFTS - centre) / 12) ** 2) for centre, height in peaks)

    references = Spectra([drawn((500, 1), (900, 1)), drawn((900, 1), (1300, 1), (1500, 1))], SHIFTS, ["a", "b"])
    values = np.random.default_rng(0).normal(drawn((510, 40), (910, 80), (1700, 20)) + SHIFTS / 10, 0.1)
    hits = sersplat.search(Spectra(values, SHIFTS), references)
    table = hits.bands(0)
    np.testing.assert_allclose(table["position"], [510, 910, 1700], atol=0.2)
    np.testing.assert_allclose(table[["relative_height", "width"]].T, [[0.5, 1, 0.25], [12] * 3], rtol=0.05)
    assert table["matched_by"].tolist() == ["a", "a; b", ""]
    overlay = hits.of_sample(0).overlay
    assert not len(overlay.missing(overlay.hits[0]))
    np.testing.assert_allclose(overlay.missing(overlay.hits[1]), [1310, 1510], atol=2)


def test_the_overlay_puts_a_hit_on_the_samples_axis(index):
    traces = {trace.name: trace for trace in sersplat.search(one(3, off=15), index).plot("holds s3").data}
    hit, (centres, heights, _) = traces["1. s3"], bands(3)
    assert np.corrcoef(np.nan_to_num(hit.y), pure(3, hit.x - 15))[0, 1] > 0.97
    assert np.abs(np.array(traces["bands"].x) - centres[heights.argmax()] - 15).min() < 2


def test_wrong_calls_are_refused(index):
    with pytest.raises(UsageError, match="top must be"):
        sersplat.search(one(0), index, 0)
    with pytest.raises(InputError, match="no spectra"):
        sersplat.search([], index)
    with pytest.raises(InputError, match="holds no substance"):
        sersplat.search(one(0), Spectra(pure(0), SHIFTS, ["blank"]))


def test_the_command(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    marked = [*names(3), "=<b>x</b>"]
    _saved(Library(library().spectra.replace(names=marked)), "l.csv")
    mixed(np.eye(4)[[3, 1]]).to_frame().to_csv("two.csv", index=False)
    mixed(np.eye(4)[np.arange(70) % 2]).to_frame().to_csv("many.csv", index=False)
    status, shown, _ = cli(
        *["search", "two.csv", "-l", "l.csv", "--top", "2", "--bands", "b.csv", "--report", "r.html"]
    )
    assert status == 0
    assert ["1", "1", "=<b>x</b>"] in [line.split()[:3] for line in shown.splitlines()]
    assert "Bands of 2" in shown
    assert pd.read_csv("b.csv")["matched_by"].str.startswith("'=").any()
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert (page.count('<article class="card hits">'), "<b>x</b>" in page) == (2, False)
    assert ["s1", "35"] in [line.split()[:2] for line in cli(*["search", "many.csv", "-l", "l.csv"])[1].splitlines()]
    (tmp_path / "bad.csv").write_text("nothing", encoding="utf-8")
    assert (
        cli(*["search", "many.csv", "bad.csv", "-l", "l.csv", "--top", "1", "-o", "h.csv", "--report", "r.html"])[0]
        == 1
    )
    assert pd.read_csv("h.csv")["substance"].tolist() == ["s0", "s1"] * 35
    assert "bad.csv: " in (tmp_path / "r.html").read_text(encoding="utf-8")
    for wrong in ("-o l.csv", "--bands two.csv", "-o h.csv --bands h.csv", "--report r.txt"):
        assert cli(*f"search two.csv -l l.csv {wrong}".split())[0] == 2


@pytest.mark.parametrize(("folder", "least"), [("collection", 0.93), ("round-robin", 0.91), ("sers-substrates", 0.99)])
def test_measured_substances_come_first(shared, folder, least):
    samples = sersplat.read(shared / "data" / folder / "samples.csv")
    truth = pd.read_csv(shared / "data" / folder / "truth.csv", index_col="sample").loc[samples.names]
    hits = sersplat.search(samples, shared / "data" / benchmark.PURE[folder] / "library.csv")
    assert (hits.substance[:, 0] == truth.idxmax(axis=1))[truth.any(axis=1)].mean() >= least
