"""Each check must catch a plugin with the fault that it is there for, and pass the same plugin without it."""

import warnings
from dataclasses import replace

import numpy as np
import pytest
from pydantic import BaseModel, Field, field_validator

from sersplat import plugin as p
from sersplat.builtin.simulators.linear import Linear
from sersplat.errors import UsageError
from sersplat.plugin.registry import registry
from sersplat.testing import SUITES, check_plugin, checks, isolated


class Pairs(p.Reader):
    """Shifts and then intensities, as raw doubles after a tag."""

    def read(self, path, laser=None):
        content = path.read_bytes()
        if not content.startswith(b"PAIR") or len(content) % 16 != 4:
            raise p.InputError("not a file of pairs")
        shifts, values = np.frombuffer(content[4:]).reshape(2, -1)
        yield p.Spectra(values, shifts)


class Double(p.Preprocessor):
    """Twice the signal."""

    def apply(self, spectra):
        return spectra.replace(intensities=2 * spectra.intensities)


class Match(p.Model):
    """Correlation with each reference."""

    def fit(self, training):
        self.restore(p.State({}, {"shifts": training.references.spectra.shifts, "means": training.references.means}))

    def state(self):
        return self.known

    def restore(self, state):
        self.known = state

    def predict(self, spectra):
        slopes = []
        for values in (spectra.on(self.known.tensors["shifts"]).intensities, self.known.tensors["means"]):
            slope = np.nan_to_num(values[:, 8:] - values[:, :-8]).astype(float)
            slopes.append(slope / (np.linalg.norm(slope, axis=1, keepdims=True) + 1e-9))
        return p.Evidence(np.clip(slopes[0] @ slopes[1].T, 0, 1))


class Half(p.Decision):
    """A cut at one half."""

    def decide(self, evidence, spectra):
        return p.Calls(evidence.probability > 0.5)


class Ratio(p.Quantifier):
    """Amounts in proportion to the signals."""

    def fit(self, training):
        signal = training.measure(training.standards.spectra).signal
        self.known = p.State({}, {"rate": training.standards.amounts.sum(axis=0) / signal.sum(axis=0)})

    state, restore = Match.state, Match.restore

    def quantify(self, spectra, present, signals):
        if signals is None:
            return None
        amount = signals.signal.clip(0) * present * self.known.tensors["rate"]
        return p.Amounts(amount, 0.7 * amount, 1.3 * amount + 0.1, amount * 0 + 0.1, ["µM"] * 3)


def variant(base, **members):
    return type("Variant", (base,), {"__doc__": "A variant.", **members})


def wrapped(base, method, change):
    """`change(answer, *arguments)` stands between the sound method and its caller."""
    return variant(base, **{method: lambda self, *given: change(getattr(base, method)(self, *given), *given)})


def values(change):
    return wrapped(Double, "apply", lambda out, _: out.replace(intensities=change(out.intensities)))


def evidence(change):
    return wrapped(Match, "predict", lambda out, spectra: replace(out, **change(out.probability, spectra)))


def mixtures(change):
    return wrapped(Linear, "simulate", lambda out, *_: replace(out, **change(out)))


def spoil(answer, array):
    array *= 0.5
    return answer


def fitting(change):
    return variant(Match, fit=lambda self, training: (Match.fit(self, training), change(self, training)))


def jitter(self, _):
    self.known.tensors["means"][:] += np.random.default_rng().normal(0, 10, self.known.tensors["means"].shape)


class Bare(p.Options):
    width: int = 3


class Lax(BaseModel):
    width: int = Field(3, description="A width.")


class Drifting(p.Options):
    width: int = Field(3, description="A width.")

    @field_validator("width")
    @classmethod
    def _wider(cls, width):
        return width + 1


ODD = p.Explanation("odd", "lines", "x", "y", {"a": (np.arange(3.0), np.arange(4.0))})
FAULTS = [
    ("is_documented", variant(Double, __doc__=None)),
    ("is_documented", variant(Double, Options=Bare)),
    ("validates_options", variant(Double, Options=Lax)),
    ("options_survive_json", variant(Double, Options=Drifting)),
    ("gives_valid_spectra", wrapped(Pairs, "read", lambda out, *_: (s.replace(shifts=s.shifts[::-1]) for s in out))),
    ("leaves_files_alone", wrapped(Pairs, "read", lambda out, path, _: path.with_suffix(".tmp").touch() or out)),
    ("reads_alike_anywhere", wrapped(Pairs, "read", lambda out, path, _: (s.replace(names=[str(path)]) for s in out))),
    ("refuses_damaged_files", wrapped(Pairs, "read", lambda out, path, _: path.read_bytes()[9] + 1 and out)),
    ("refuses_damaged_files", variant(Pairs, read=lambda *_: iter([p.Spectra([1, 2], [1, 2])]))),
    ("keeps_labels", wrapped(Double, "apply", lambda out, _: p.Spectra(out.intensities, out.shifts))),
    ("leaves_input_alone", wrapped(Double, "apply", lambda out, given: spoil(out, given.intensities))),
    ("keeps_masks", values(np.nan_to_num)),
    ("keeps_masks", values(lambda v: v - v.mean(axis=1, keepdims=True))),
    ("rows_are_independent", values(lambda v: v - np.nanmean(v))),
    ("takes_other_axes", values(lambda v: v - np.linspace(0, 1, 1001))),
    ("takes_flat_spectra", values(lambda v: v / np.ptp(v, axis=1, keepdims=True))),
    ("declares_rescaling", values(lambda v: v / v.max(axis=1, keepdims=True))),
    ("step_matches_apply", variant(Double, step=lambda _: {"name": "savgol"})),
    ("leaves_library_alone", fitting(lambda _, training: spoil(None, training.library.parts[0].intensities))),
    ("state_is_plain_data", fitting(lambda self, _: self.known.json.update(model=object()))),
    ("state_is_plain_data", fitting(lambda self, _: self.known.tensors.update(names=np.array(["a"], object)))),
    (
        "survives_a_method_file",
        wrapped(Match, "state", lambda s: replace(s, tensors=s.tensors | {"means": -s.tensors["means"]})),
    ),
    ("is_seeded", fitting(jitter)),
    ("takes_a_bare_library", fitting(lambda _, training: training.library.metadata["amount"])),
    ("takes_a_bare_library", evidence(lambda v, _: {"amount": v, "units": ["mM"] * 3})),
    ("takes_standards", fitting(lambda _, training: training.standards and training.standards.amounts[:, 3])),
    ("overview_is_valid", variant(Match, overview=lambda _: [ODD])),
    ("gives_valid_mixtures", mixtures(lambda out: {"substances": sorted(out.substances)})),
    ("draws_from_the_generator", mixtures(lambda out: {"amounts": np.random.default_rng().random(out.amounts.shape)})),
    ("mixes_every_substance", mixtures(lambda out: {"amounts": out.amounts + 1})),
    ("keeps_to_given_amounts", mixtures(lambda out: {"amounts": out.amounts / 2})),
    ("labels_match_spectra", mixtures(lambda out: {"spectra": out.spectra[::-1]})),
    ("gives_valid_evidence", evidence(lambda v, _: {"probability": 100 * v})),
    ("gives_valid_evidence", evidence(lambda v, _: {"amount": v, "amount_high": v / 2, "units": ["mM"] * 3})),
    ("gives_valid_evidence", evidence(lambda v, _: {"flags": {"odd": v}})),
    ("leaves_input_alone", evidence(lambda _, spectra: spoil({}, spectra.intensities))),
    ("takes_masked_spectra", evidence(lambda v, s: {"probability": v + 0 * s.intensities.sum(axis=1, keepdims=True)})),
    ("takes_other_axes", evidence(lambda _, spectra: {"unexplained": spectra.intensities[:, 1000]})),
    ("rows_are_independent", evidence(lambda v, _: {"share": v / (v.max() + 1)})),
    ("rows_are_independent", evidence(lambda v, _: {"flags": {"lonely": np.ones(1, bool)} if len(v) == 1 else {}})),
    ("finds_pure_substances", evidence(lambda v, _: {"probability": v[:, ::-1]})),
    ("explanations_are_valid", variant(Match, explain=lambda _, spectra: [replace(ODD, sample=spectra.names[0])])),
    ("gives_valid_calls", wrapped(Half, "decide", lambda out, *_: p.Calls(out.present.astype(int)))),
    ("gives_valid_calls", wrapped(Half, "decide", lambda _, given, __: p.Calls(given.share > 0.1))),
    ("leaves_input_alone", wrapped(Half, "decide", lambda out, given, _: spoil(out, given.probability))),
    (
        "takes_any_spectra",
        wrapped(Half, "decide", lambda out, _, s: p.Calls(out.present & (s.intensities[:, [1000]] > 0))),
    ),
    (
        "rows_are_independent",
        wrapped(Half, "decide", lambda _, e, __: p.Calls(e.probability > e.probability.mean(axis=0))),
    ),
    ("follows_plain_evidence", wrapped(Half, "decide", lambda out, *_: p.Calls(out.present[:, ::-1]))),
    (
        "signals_follow_the_set",
        variant(Match, measure=lambda _, s, e, __: p.Signals(e.probability > 2, *[e.probability] * 3)),
    ),
    ("gives_valid_amounts", wrapped(Ratio, "quantify", lambda out, *_: replace(out, low=out.high))),
    ("gives_valid_amounts", wrapped(Ratio, "quantify", lambda out, *_: replace(out, units=["µM"]))),
    ("leaves_input_alone", wrapped(Ratio, "quantify", lambda out, _, __, signals: spoil(out, signals.signal))),
    ("takes_any_spectra", wrapped(Ratio, "quantify", lambda out, _, __, signals: (signals.signal, out)[1])),
    ("rows_are_independent", wrapped(Ratio, "quantify", lambda out, *_: replace(out, high=out.high + len(out.high)))),
    (
        "recovers_amounts",
        wrapped(Ratio, "quantify", lambda out, *_: replace(out, amount=out.amount / 9, low=out.low / 9)),
    ),
]


@pytest.fixture
def examples(tmp_path):
    (path := tmp_path / "one.pair").write_bytes(b"PAIR" + np.arange(400.0, 600.0).tobytes())
    return [path]


@pytest.mark.parametrize("sound", [Pairs, Double, Linear, Match, Half, Ratio])
def test_a_sound_plugin_passes(sound, examples):
    with isolated(sound=sound):
        check_plugin("sound", examples=examples)


@pytest.mark.parametrize(("name", "faulty"), FAULTS, ids=[name for name, _ in FAULTS])
def test_a_fault_is_caught(name, faulty, examples):
    with isolated(faulty=faulty), warnings.catch_warnings(action="ignore"):
        others = [str(check) for check in checks("faulty", examples=examples) if str(check) != name]
        with pytest.raises(AssertionError, match=f"faulty fails 1 check.*\n  {name}: "):
            check_plugin("faulty", examples=examples, skip=others)


def test_a_reader_must_claim_its_examples(examples):
    class Hooks:
        @p.hookimpl
        def sersplat_readers(self):
            return [p.Entry("shouting", "sersplat.builtin.readers.text:Text", api=1, suffixes=(".PAIR",))]

    with isolated(Hooks()), pytest.raises(AssertionError, match=r"claims_its_files: one\.pair ends in none"):
        check_plugin("shouting", examples=examples)


def test_every_check_is_shown_to_fail():
    names = {check.__name__ for suite in SUITES.values() for check in suite}
    assert names == {name for name, _ in FAULTS} | {"claims_its_files"}


def test_wrong_use_is_refused():
    with pytest.raises(UsageError, match="no check is called 'keeps_mask'"):
        checks("savgol", skip=["keeps_mask"])
    with pytest.raises(UsageError, match="examples="):
        checks("text")
    with pytest.raises(UsageError, match="must subclass one of Reader"), isolated(plain=dict):
        pass


def test_isolation_ends_with_its_block_whatever_happens():
    before = list(registry().installed)
    with pytest.raises(ZeroDivisionError), isolated(double=Double):
        assert {plugin.package for plugin in registry().installed} == {"sersplat", "under-test"}
        with isolated(half=Half), pytest.raises(UsageError, match="no plugin is called 'double'"):
            registry().find("double")
        assert registry().find("double").load() is Double
        raise ZeroDivisionError
    assert registry().installed == before
