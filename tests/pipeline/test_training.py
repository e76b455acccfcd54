import subprocess
import sys

import numpy as np
import pytest
from synthetic import SHIFTS, compositions, library, mixed, pure

import sersplat
from sersplat import Library, Spectra
from sersplat.builtin.models.unmix.model import Unmix
from sersplat.data.evidence import Calls, Evidence
from sersplat.errors import InputError, SersplatWarning, UsageError
from sersplat.pipeline.audit import audited
from sersplat.plugin import Decision, Model, Preprocessor, Quantifier
from sersplat.testing import isolated

SAMPLES = mixed(compositions(5))


def named(plan):
    return [choice.name for choice in plan.conditioning.choices]


def test_named_preprocessors_reach_every_stage_and_replace_the_models_own():
    seen = {}

    class Mark(Preprocessor):
        def apply(self, spectra):
            return spectra.replace(metadata={"marks": spectra.metadata.get("marks", np.zeros(len(spectra))) + 1})

    class Spy(Model):
        def preprocessing(self, library):
            return ["snv"]

        def predict(self, spectra):
            seen[type(self).__name__] = spectra.metadata["marks"][0], spectra.intensities.mean() > 0.01
            return Evidence(np.zeros((len(spectra), 4)))

    class Audit(Spy):
        pass

    class Decide(Decision):
        def decide(self, evidence, spectra):
            seen["Decide"] = spectra.metadata["marks"][0]
            return Calls(evidence.probability > 0.5)

    class Quantify(Quantifier):
        def quantify(self, spectra, present, signals):
            seen["Quantify"] = spectra.metadata["marks"][0]

    with isolated(mark=Mark, spy=Spy, second=Audit, decide=Decide, quantify=Quantify):
        sersplat.analyze(SAMPLES, library(), ["mark", "spy", "decide", "quantify"], audit="second")
    assert seen == {"Spy": (1, True), "Audit": (1, False), "Decide": 1, "Quantify": 1}


def test_arguments_take_over_from_the_config_file(tmp_path):
    (config := tmp_path / "c.toml").write_text('plugins = ["savgol"]\nseed = 4\n[savgol]\nwindow = 9\norder = 3\n')
    method = sersplat.train(library(), ["arpls"], config=config, options={"savgol": {"window": 11}})
    assert named(method.plan) == ["despike", "savgol", "arpls"]
    assert method.describe()["conditioning"][1]["options"] == {"window": 11, "order": 3}
    assert method.describe()["seed"] == 4


def test_a_preprocessor_may_be_named_twice():
    assert named(sersplat.train(library(), ["savgol", "arpls", "savgol"]).plan)[1:] == ["savgol", "arpls", "savgol"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"plugins": ["unmx"]}, "Did you mean 'unmix'"),
        ({"plugins": ["unmix", "rs_mlp"]}, "name only one"),
        ({"plugins": [{"lam": 1}]}, "a plugin is a name"),
        ({"options": {"unmix": {"cation": 2}}}, "no option 'cation'"),
        ({"options": {"threshold": {"probability": 2}}}, "threshold.probability = 2"),
        ({"options": {"arpls": {"lam": 1}}}, "not in use"),
        ({"options": {"unmix": {"internal_standard": "s0"}}}, "is now calibration.internal_standard"),
        ({"audit": "savgol"}, "must be a model"),
        ({"seed": -1}, "seed"),
        ({"device": "gpu"}, "auto, cpu, cuda"),
    ],
)
def test_wrong_settings_are_named(arguments, message):
    with pytest.raises(UsageError, match=message):
        sersplat.train(library(), **arguments)


def test_dead_references_are_left_out_unless_a_substance_has_no_other():
    values = [np.zeros(len(SHIFTS)), pure(1), pure(0)]
    with pytest.warns(SersplatWarning, match="a, replicate 1 has no signal"):
        method = sersplat.train(Library(Spectra(values, SHIFTS, ["a", "b", "a"])))
    assert method.substances == ["a", "b"]
    assert method.analyze(mixed([[1, 0]])).present.tolist() == [[True, False]]
    with pytest.raises(InputError, match="no reference of 'a'"):
        sersplat.train(Library(Spectra(values, SHIFTS, ["a", "b", "c"])))


@pytest.mark.parametrize("references", [None, Library(Spectra(pure(0), SHIFTS, ["blank"]))])
def test_a_library_without_a_substance_is_refused(references):
    with pytest.raises(InputError, match="no substance"):
        sersplat.train(references)


class TestCache:
    @pytest.fixture
    def fits(self, monkeypatch, tmp_path):
        monkeypatch.setenv("SERSPLAT_CACHE", str(tmp_path))
        monkeypatch.setattr(Unmix, "slow", True)
        calls, fit = [], Unmix.fit
        monkeypatch.setattr(Unmix, "fit", lambda self, training: (calls.append(1), fit(self, training)))
        return calls

    def test_it_goes_by_content_and_settings(self, fits):
        first, again = sersplat.train(library()), sersplat.train(library())
        assert len(fits) == 1
        np.testing.assert_array_equal(first.analyze(SAMPLES).probability, again.analyze(SAMPLES).probability)
        sersplat.train(library(3))
        sersplat.train(library(amount=1.0))
        sersplat.train(library(), seed=1)
        sersplat.train(library(), options={"unmix": {"caution": 2}})
        sersplat.train(library(), cache=False)
        assert len(fits) == 6

    def test_a_damaged_entry_is_replaced(self, fits, tmp_path):
        sersplat.train(library())
        (entry,) = tmp_path.glob("*.sersplat")
        entry.write_bytes(entry.read_bytes()[:-100])
        sersplat.train(library())
        sersplat.train(library())
        assert len(fits) == 2

    def test_a_folder_that_cannot_be_made_only_costs_time(self, fits, tmp_path, monkeypatch):
        (tmp_path / "file").touch()
        monkeypatch.setenv("SERSPLAT_CACHE", str(tmp_path / "file" / "cache"))
        with pytest.warns(SersplatWarning, match="SERSPLAT_CACHE"):
            assert sersplat.train(library()).analyze(SAMPLES).present.any()

    def test_runs_at_once_leave_one_whole_entry(self, fits, tmp_path):
        script = (
            "import sersplat, sersplat.demo; from sersplat.builtin.models.unmix.model import Unmix;"
            "Unmix.slow = True; sersplat.train(sersplat.demo.library())"
        )
        runs = [subprocess.Popen([sys.executable, "-W", "error", "-c", script]) for _ in range(3)]
        assert [run.wait() for run in runs] == [0, 0, 0]
        (entry,) = (path for path in tmp_path.iterdir() if path.is_file())
        assert len(sersplat.Method.load(entry).substances) == 3


def test_the_audit_withdraws_only_calls_that_a_model_was_forced_into():
    said = Evidence(np.full((3, 2), 0.99))
    fit = Evidence(
        np.array([[1, 0.01], [1, 0.01], [0.01, 0.2]]),
        flags={"unknown": np.array([False, True, False])},
    )
    present, probability, unconfirmed = audited(said.probability > 0.5, said.probability, fit)
    assert present.tolist() == [[True, True], [True, False], [False, False]]
    assert probability.tolist() == [[0.99, 0.85], [0.99, 0.01], [0.01, 0.2]]
    assert unconfirmed.tolist() == [[False, True], [False, False], [False, False]]
