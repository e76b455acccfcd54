import numpy as np
import pytest
import torch
from pybaselines import Baseline
from scipy.signal import savgol_filter
from scipy.special import log_expit, log_softmax

import sersplat
from sersplat import Library, Spectra, demo
from sersplat.builtin.models.evidence_resnet import training
from sersplat.builtin.models.evidence_resnet.model import EvidenceResnet
from sersplat.builtin.models.evidence_resnet.network import Network

SMALL = {"points": 512, "widths": (8, 16), "embedding": 32, "batch": 16, "steps": 3, "settling": 0}
LIBRARY, PURE, SAMPLES = demo.library(6), demo.library(4, seed=1), demo.samples(2)


def trained(library=LIBRARY, options=None, **settings):
    settings = {"audit": False, "cache": False, "device": "cpu"} | settings
    return sersplat.train(
        library, ["evidence_resnet"], options={"evidence_resnet": SMALL | (options or {})}, **settings
    )


@pytest.fixture(scope="module")
def method():
    return trained(options={"steps": 150, "learning_rate": 0.01})


def test_the_preprocessing_is_the_papers():
    spectrum, axis = SAMPLES.spectra[0], np.linspace(500, 1800, 2048)
    smooth = savgol_filter(np.interp(axis, spectrum.shifts, spectrum.intensities[0]), 5, 2)
    level = smooth - Baseline(axis).modpoly(smooth, poly_order=5)[0]
    ours = sersplat.preprocess(spectrum, EvidenceResnet().preprocessing(LIBRARY))
    np.testing.assert_allclose(ours.intensities[0], ((level - level.min()) / np.ptp(level)) ** 1.5, atol=1e-6)


@pytest.mark.parametrize(
    ("axis", "bands", "used"),
    [
        ((100, 3000), (900, 1500), (500, 1800)),
        ((600, 1700), (900, 1500), (600, 1700)),
        ((2000, 3200), (2250, 2900), (2000, 3200)),
        ((100, 3000), (900, 2250), (100, 3000)),
    ],
)
def test_the_range_follows_the_library_where_the_papers_would_lose_a_substance(axis, bands, used):
    shifts = np.linspace(*axis, 1500)
    library = Library(Spectra([np.exp(-(((shifts - band) / 10) ** 2)) for band in bands], shifts))
    assert tuple(trained(library, {"steps": 0}).model.shifts[[0, -1]]) == pytest.approx(used)


def test_the_losses_are_those_of_the_paper_and_only_pure_spectra_have_a_class():
    network = Network(EvidenceResnet.Options(**SMALL | {"evidence_clip": 1}), 3).eval().requires_grad_(False)
    spectra, present = torch.rand(4, 512), np.array([[1, 0, 0], [0, 0, 1], [1, 1, 0], [0, 0, 0]], dtype=np.float32)
    evidence, embeddings = (values.numpy() for values in network(spectra))
    cosines = embeddings @ (network.classes / network.classes.norm(dim=1, keepdim=True)).numpy().T
    classification = -log_softmax(16 * (cosines - 0.35 * present), axis=1)[[0, 1], [0, 2]].mean()
    components = -log_expit(np.where(present, evidence, -evidence)).mean()
    excess = np.mean((evidence - evidence.clip(-1, 1)) ** 2)
    losses = [float(loss) for loss in network.losses(spectra, torch.from_numpy(present)).values()]
    assert losses == pytest.approx(
        [classification + components + 0.01 * excess, classification, components, excess], 1e-4
    )


def test_it_learns_pure_spectra_and_blanks(method):
    assert np.array_equal(method.analyze(PURE.spectra).present, PURE.labels[:, None] == np.arange(3))


def test_gaps_and_a_shorter_axis_are_bridged_and_a_masked_spectrum_holds_nothing(method):
    values = PURE.spectra.intensities[PURE.labels >= 0, 90:-100].copy()
    values[:, 300:305], values[-1] = np.nan, np.nan
    probability = method.analyze(Spectra(values, demo.SHIFTS[90:-100])).probability
    assert list(probability[:-1].argmax(axis=1)) == list(PURE.labels[:11]) and not (probability[-1] > 0).any()


@pytest.mark.parametrize(("options", "largest"), [({}, 1), ({"augment": False}, 1), ({"mixtures": 0.5}, 3)])
def test_it_trains_on_mixtures_only_if_asked(monkeypatch, options, largest):
    sizes, losses = [], Network.losses
    monkeypatch.setattr(Network, "losses", lambda *args: sizes.append(args[2].sum(dim=1).max()) or losses(*args))
    trained(options=options)
    assert max(sizes) == largest


def test_checkpoints_are_scored_on_the_users_mixtures_once_they_are_eligible(monkeypatch):
    monkeypatch.setattr(training, "STEPS_PER_POOL", 1)
    method = trained(options={"settling": 2, "pure_accuracy": 0}, validation=SAMPLES)
    scores = np.array(method.model.history["validation"]) * len(SAMPLES.amounts)
    assert scores[0] == 0 and scores[1:].all() and scores == pytest.approx(scores.round())
    swapped = sersplat.Mixtures(PURE.spectra[[0, 0]], demo.SUBSTANCES, np.eye(3)[:2])
    assert trained(validation=swapped).model.history["validation"] == [0, 0, 0]


def test_training_is_seeded_and_resumes_exactly(monkeypatch, tmp_path):
    monkeypatch.setenv("SERSPLAT_CACHE", str(tmp_path))
    monkeypatch.setattr(training, "STEPS_PER_POOL", 2)
    options, steps, descend = {"steps": 6}, [], training.descend
    whole = trained(options=options, validation=SAMPLES).model

    def interrupted(*arguments):
        steps.append(descend(*arguments))
        if len(steps) == 5:
            raise KeyboardInterrupt

    monkeypatch.setattr(training, "descend", interrupted)
    with pytest.raises(KeyboardInterrupt):
        trained(options=options, validation=SAMPLES, cache=True)
    np.testing.assert_equal(
        vars(trained(options=options, validation=SAMPLES, cache=True).model.state()), vars(whole.state())
    )
    assert len(steps) == 7
    assert trained(options=options, validation=SAMPLES, seed=1).model.history != whole.history


def test_one_spectrum_of_one_substance_is_library_enough():
    method = trained(Library(LIBRARY.spectra[0]))
    assert method.analyze(SAMPLES.spectra).probability.shape == (14, 1)
    assert [curve.style for curve in method.overview()] == ["lines", "lines"]


def test_a_saved_method_answers_alike_in_any_company(method, tmp_path):
    method.save(tmp_path / "m.sersplat")
    loaded = sersplat.Method.load(tmp_path / "m.sersplat", "cpu")
    assert np.array_equal(
        loaded.analyze(SAMPLES.spectra[5:8]).probability, method.analyze(SAMPLES.spectra).probability[5:8]
    )


def test_grad_cam_points_at_a_band_of_the_substance(method):
    for substance, explanation in zip(demo.SUBSTANCES, method.explain(PURE.spectra[[0, 4, 8]]), strict=True):
        shifts, weights = explanation.series[substance]
        assert weights.min() >= 0 and weights.max() == pytest.approx(1)
        assert min(abs(shifts[weights.argmax()] - band) for band in demo.BANDS[substance]) < 25


def test_the_map_keeps_replicates_together(method):
    points = np.vstack([np.column_stack(xy) for xy in method.overview()[-1].series.values()])
    nearest = np.linalg.norm(points[:, None] - points, axis=2).argsort(axis=1)[:, 1]
    assert np.array_equal(nearest // 6, np.arange(18) // 6)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")
@pytest.mark.parametrize(("first", "second"), [("cuda", "cpu"), ("cpu", "cuda")])
def test_a_method_moves_between_devices(tmp_path, first, second):
    method = trained(device=first)
    method.save(tmp_path / "m.sersplat")
    moved = sersplat.Method.load(tmp_path / "m.sersplat", second)
    assert moved.model.runner.device.type == second and moved.explain(SAMPLES.spectra[0])
    np.testing.assert_allclose(*(each.analyze(SAMPLES.spectra).probability for each in (method, moved)), atol=0.01)
