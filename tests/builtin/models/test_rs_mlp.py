from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

import sersplat
from sersplat import Library, Spectra, demo
from sersplat.builtin.models.rs_mlp import trainer
from sersplat.builtin.models.rs_mlp.examples import fractions
from sersplat.builtin.models.rs_mlp.grid import Grid
from sersplat.builtin.models.rs_mlp.loss import losses
from sersplat.builtin.models.rs_mlp.model import RsMlp
from sersplat.builtin.models.rs_mlp.network import Answer
from sersplat.builtin.models.rs_mlp.options import RsMlpOptions
from sersplat.builtin.models.rs_mlp.peaks import key_peaks
from sersplat.errors import InputError

LIBRARY, SAMPLES = demo.library(8), demo.samples(4)
UNITLESS = Library(LIBRARY.spectra.replace(metadata={"amount": LIBRARY.metadata["amount"]}))
TINY = {"steps": 2, "points": 64, "batch": 16, "scenes": 32}


def trained(library=UNITLESS, options=(), **more):
    settings = {"audit": False, "cache": False, "device": "cpu"} | more
    return sersplat.train(library, [{"name": "rs_mlp", **TINY, **dict(options)}], **settings)


@pytest.fixture(scope="module")
def method():
    return trained(options={"steps": 50, "head_start": 6, "points": 256, "batch": 32, "scenes": 1024})


def test_it_finds_the_sets_and_the_fractions(method):
    result = method.analyze(SAMPLES.spectra)
    assert (result.present == (SAMPLES.amounts > 0)).all(axis=1).mean() > 0.9
    assert np.sqrt(np.mean((result.amount - SAMPLES.amounts / demo.AMOUNT) ** 2)) < 0.05
    assert result.units == ["fraction"] * 3


def test_intervals_cover_95_percent_of_fresh_mixtures(method):
    fresh = sersplat.simulate(LIBRARY, count=1000, seed=7)
    evidence, truth = method.model.predict(fresh.spectra), fractions(fresh.amounts)
    assert 0.92 < ((evidence.amount_low <= truth) & (truth <= evidence.amount_high))[truth > 0].mean() < 0.98
    assert np.median((evidence.amount_high - evidence.amount_low)[truth > 0]) < 0.25


def test_the_network_alone_finds_nothing_in_blanks_or_foreign_bands(method):
    blanks = demo.samples(0, blanks=20).spectra
    foreign = blanks.intensities + sum(3000 / (1 + ((demo.SHIFTS - at) / 8) ** 2) for at in (700, 1130, 1730))
    for spectra in (blanks, Spectra(foreign, demo.SHIFTS), Spectra(np.ones((1, 1001)), demo.SHIFTS)):
        assert (method.model.predict(spectra).probability > 0.5).any(axis=1).mean() <= 0.1


def test_gain_and_offset_change_nothing(method):
    changed = Spectra(1e-6 * SAMPLES.spectra.intensities + 5e-3, demo.SHIFTS)
    np.testing.assert_allclose(*(method.model.predict(s).amount for s in (SAMPLES.spectra, changed)), atol=1e-3)


def test_a_shorter_range_is_flagged_and_a_foreign_one_refused(method):
    kept = demo.SHIFTS > 900
    result = method.analyze(Spectra(SAMPLES.spectra.intensities[:, kept], demo.SHIFTS[kept]))
    assert result.flags["partial_range"].all() and np.isnan(result.amount).all()
    assert (result.present == (SAMPLES.amounts > 0)).all(axis=1).mean() > 0.8
    with pytest.raises(InputError, match="trained on"):
        method.analyze(Spectra(SAMPLES.spectra.intensities, demo.SHIFTS + 1300))


def test_a_saved_method_answers_alike_in_any_company(method, tmp_path):
    method.save(tmp_path / "m.sersplat")
    alone = sersplat.Method.load(tmp_path / "m.sersplat", "cpu").analyze(SAMPLES.spectra[5])
    together = method.analyze(SAMPLES.spectra)
    for figure in ("probability", "amount", "amount_high"):
        np.testing.assert_allclose(getattr(alone, figure)[0], getattr(together, figure)[5], rtol=1e-6)


def test_explanations_show_the_bands_of_what_was_found(method):
    attention, peaks = method.explain(SAMPLES.spectra[int(np.argmax(SAMPLES.amounts[:, 1]))])
    assert list(attention.series) == ["position attention", "intensity attention", "matching thiram"]
    assert [weights.sum() for _, weights in attention.series.values()] == pytest.approx([1, 1, 1], abs=1e-4)
    np.testing.assert_allclose(peaks.series["thiram"][0][:2], [1380, 560], atol=6)
    assert {"amount", "trace", "uncertainty", "presence"} <= set(method.overview()[0].series)


def test_it_gives_fractions_only_where_nothing_has_a_unit():
    bare = Library(LIBRARY.spectra.replace(metadata={}))
    for library, given in ((bare, False), (LIBRARY, False), (UNITLESS, True)):
        assert (trained(library).model.predict(SAMPLES.spectra).amount is not None) == given


def test_varied_standards_bring_its_quantifier_and_others_the_default():
    standards = replace(SAMPLES, unit="µM")
    few = replace(standards, spectra=SAMPLES.spectra[:5], amounts=SAMPLES.amounts[:5])
    assert RsMlp().quantifier(few) is None
    options = {"rs_mlp": TINY, "rs_mlp_amounts": {"steps": 2, "tuning_steps": 1}}
    method = sersplat.train(LIBRARY, ["rs_mlp"], options=options, standards=standards, audit=False, cache=False)
    result = method.analyze(SAMPLES.spectra)
    assert result.units == ["µM"] * 3 and result.quantifiers == ["rs_mlp_amounts"] * 3


def test_a_strong_scatterer_is_found_at_a_tiny_fraction():
    spectra = LIBRARY.spectra
    amounts = np.where(LIBRARY.labels == 0, 1e-5, 1.0)
    library = Library(spectra.replace(metadata=spectra.metadata | {"amount": amounts}))
    result = trained(library, {"steps": 10, "head_start": 15, "points": 128, "batch": 32, "scenes": 0}).analyze(
        SAMPLES.spectra
    )
    assert (result.present[:, 0] == (SAMPLES.amounts[:, 0] > 0)).mean() > 0.9


@pytest.mark.parametrize(("substances", "length"), [(1, 20), (40, 3000)])
def test_any_library_size_and_spectrum_length(substances, length):
    spectra = Spectra(np.random.default_rng(0).random((substances, length)), np.linspace(200, 2000, length))
    probability = trained(Library(spectra)).model.predict(spectra).probability
    assert probability.shape == (substances, substances) and np.isfinite(probability).all()


def test_the_papers_config_builds_the_papers_network():
    config = Path(__file__).parents[3] / "configs" / "rs-mlp-paper.toml"
    short = {"steps": 1, "batch": 2, "mixtures": 16}
    method = sersplat.train(LIBRARY, config=config, options={"rs_mlp": short, "wgan_gp": short}, cache=False)
    assert method.model.network.stages(torch.zeros(1, 1, 512, device=method.model.runner.device)).shape == (1, 128, 64)
    assert np.isfinite(method.analyze(SAMPLES.spectra[:2]).probability).all()


def test_an_interrupted_run_resumes_exactly(monkeypatch, tmp_path):
    monkeypatch.setenv("SERSPLAT_CACHE", str(tmp_path))
    settings, steps, descend = (
        {"options": {"steps": 52, "head_start": 1, "scenes": 0}, "validation": SAMPLES},
        [],
        trainer.descend,
    )
    whole = trained(**settings).model

    def interrupted(*arguments, **named):
        steps.append(descend(*arguments, **named))
        if len(steps) == 103:
            raise KeyboardInterrupt

    monkeypatch.setattr(trainer, "descend", interrupted)
    with pytest.raises(KeyboardInterrupt):
        trained(cache=True, **settings)
    np.testing.assert_equal(vars(trained(cache=True, **settings).model.state()), vars(whole.state()))
    assert len(steps) == 105


def test_key_peaks_of_gaussians():
    x = np.arange(400)
    reference = np.exp(-(((x - 100) / 4) ** 2) / 2) + 0.5 * np.exp(-(((x - 300) / 12) ** 2) / 2)
    expected = [[100, 1, 1 / 16, 2.355 * 4, 2 / 3], [300, 0.5, 1 / 144, 2.355 * 12, 1], [0] * 5]
    np.testing.assert_allclose(key_peaks(reference[None], 3)[0], expected, rtol=0.02)


def test_a_narrow_band_keeps_its_area_wherever_it_falls_on_the_grid():
    areas = Grid(np.arange(1000.0), 64).sample(Spectra(np.eye(1000)[100:140], np.arange(1000.0)))[0].sum(axis=1)
    np.testing.assert_allclose(areas, 63 / 999, rtol=0.01)


def test_the_loss_is_the_papers_sum():
    truth, found = torch.tensor([[0.04, 0.96]]), torch.tensor([[0.14, 0.76]])
    answer = Answer(torch.zeros(1, 2), found, found, torch.full((1, 2), 0.5))
    terms = losses(answer, truth, RsMlpOptions(likelihood=False, caution=1))
    expected = {"amount": 0.025, "trace": 2 * 3 * 0.005, "uncertainty": 0.1 * 0.0775, "presence": 0.1 * np.log(2)}
    assert {name: term.item() for name, term in terms.items()} == pytest.approx(expected, rel=1e-5)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")
@pytest.mark.parametrize(("first", "second"), [("cuda", "cpu"), ("cpu", "cuda")])
def test_a_method_moves_between_devices(first, second, tmp_path):
    method = trained(device=first)
    method.save(tmp_path / "m.sersplat")
    moved = sersplat.Method.load(tmp_path / "m.sersplat", second)
    np.testing.assert_allclose(*(m.analyze(SAMPLES.spectra).probability for m in (method, moved)), atol=5e-3)


@pytest.mark.filterwarnings("ignore:the references share little")
def test_references_need_share_no_range():
    def band(name, start, centre):
        shifts = np.arange(start, start + 500.0, 2)
        return Spectra(np.exp(-(((shifts[None] - centre) / 8) ** 2)), shifts, [name])

    library = Library(band("low", 400, 800), band("middle", 700, 950), band("high", 1000, 1100))
    shifts = np.arange(400, 1500.0, 2)
    bands = np.exp(-(((shifts - np.array([[800], [950], [1100]])) / 8) ** 2))
    samples = Spectra(bands + np.random.default_rng(0).normal(0, 0.01, bands.shape), shifts)
    method = trained(library, {"scenes": 256})
    assert method.analyze(samples).probability.argmax(axis=1).tolist() == [0, 1, 2]
