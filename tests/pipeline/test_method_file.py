import json
import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import safetensors.numpy
from synthetic import compositions, library, mixed, names

import sersplat
from sersplat import Method, Mixtures, Result, demo
from sersplat.builtin.decisions.threshold import Threshold
from sersplat.builtin.quantifiers.calibration.quantifier import Calibration
from sersplat.errors import InputError, SersplatWarning, UsageError
from sersplat.plugin import Calls

STORED = Path(__file__).parent / "stored"
AMOUNTS = compositions(12, most=4)
CLOSED = AMOUNTS / AMOUNTS.sum(axis=1, keepdims=True)
METHODS = {
    "plain": lambda: sersplat.train(library(), ["despike", {"name": "savgol", "window": 7}]),
    "amounts": lambda: sersplat.train(library(amount=2.0, unit="µM", exposure=3)),
    "internal standard": lambda: sersplat.train(
        library(amount=1.0), options={"calibration": {"internal_standard": "s0"}}
    ),
    "fractions": lambda: sersplat.train(standards=Mixtures(mixed(CLOSED), names(4), CLOSED)),
}


@pytest.fixture
def saved(tmp_path):
    sersplat.train(library(2)).save(path := tmp_path / "m.sersplat")
    return path


@pytest.mark.filterwarnings("ignore:amounts are withheld")
@pytest.mark.parametrize("kind", METHODS)
def test_a_loaded_method_answers_alike(kind, tmp_path):
    method, samples = METHODS[kind](), mixed(AMOUNTS, seed=1, exposure=6)
    method.save(tmp_path / "m.sersplat")
    loaded = Method.load(tmp_path / "m.sersplat")
    pd.testing.assert_frame_equal(loaded.analyze(samples).to_frame(True), method.analyze(samples).to_frame(True))
    assert loaded.describe() == method.describe()


def test_every_cut_and_every_changed_byte_is_refused(saved):
    content, rng = saved.read_bytes(), np.random.default_rng(0)
    header = int.from_bytes(content[:8], "little")
    for place in [*rng.integers(0, header - 8, 150), *rng.integers(header + 8, len(content), 30)]:
        altered = bytearray(content)
        altered[place] ^= 1 << rng.integers(7)
        for damaged in (content[:place], altered):
            saved.write_bytes(damaged)
            with pytest.raises(InputError, match=r"m\.sersplat"):
                Method.load(saved)


def test_a_newer_format_asks_for_an_upgrade(saved):
    saved.write_bytes(saved.read_bytes().replace(b'"sersplat 2"', b'"sersplat 3"'))
    with pytest.raises(InputError, match="upgrade sersplat"):
        Method.load(saved)


@pytest.mark.parametrize(
    "content", [b"", b"sample,1,2\n", pickle.dumps({"a": 1}), safetensors.numpy.save({"w": np.ones(2)})]
)
def test_other_files_are_not_methods(saved, content):
    saved.write_bytes(content)
    with pytest.raises(InputError, match="not a"):
        Method.load(saved)


def test_a_method_does_not_say_where_its_references_lay(tmp_path):
    sersplat.train(library(file="secret/a.txt", folder="secret")).save(tmp_path / "m.sersplat")
    assert b"secret" not in (tmp_path / "m.sersplat").read_bytes()


@pytest.mark.parametrize("name", json.loads((STORED / "answers.json").read_text()))
def test_methods_of_every_released_format_still_open(name):
    """The files were made from the simulated demo pesticides, and are never written again."""
    expected = json.loads((STORED / "answers.json").read_text())[name]
    result = Method.load(STORED / name).analyze(sersplat.read(STORED / "samples.csv"))
    assert result.substances == demo.SUBSTANCES
    # The file holds references and not the model, whose doubts may differ in a later release. Its calls may not.
    for sure in (0.5, 0.9):
        np.testing.assert_array_equal(result.probability > sure, np.array(expected["probability"]) > sure)
    # An amount may move by a small part of its interval, which is wide where the references were estimated.
    slack = np.maximum(0.02, np.nan_to_num(result.amount_high - result.amount_low) / 4)
    assert np.isclose(result.amount, np.array(expected["amount"], dtype=float), 0.05, slack, equal_nan=True).all()


def test_results_of_every_released_format_still_open():
    result = Result.read(STORED / "result-1.csv")
    assert sersplat.evaluate(result, STORED / "truth.csv").accuracy == 1
    assert result.units == ["µM"] * 3


def test_a_method_is_refitted_from_what_its_file_holds(cli, tmp_path):
    standards = Mixtures(mixed(AMOUNTS), names(4), AMOUNTS, "g/L")
    method = sersplat.train(library(3), ["savgol"], options={"savgol": {"window": np.int64(7)}}, standards=standards)
    method.save(old := tmp_path / "old.sersplat")
    new = tmp_path / "new.sersplat"
    assert cli("train", "--method", old, "--output", new)[0] == 0
    samples = mixed(AMOUNTS, seed=1)
    pd.testing.assert_frame_equal(Method.load(new).analyze(samples).to_frame(), method.analyze(samples).to_frame())
    assert cli("train", "--method", old, "--output", old)[0] == 2


def test_a_method_of_format_1_is_refitted_unless_it_needs_standards():
    samples = sersplat.read(STORED / "samples.csv")
    method = Method.load(STORED / "unmix-1.sersplat")
    afresh = sersplat.train(method.library).analyze(samples)
    np.testing.assert_allclose(method.refit().analyze(samples).amount, afresh.amount, atol=1e-6)
    np.testing.assert_array_equal(afresh.present, method.analyze(samples).present)
    with pytest.raises(UsageError, match="does not hold its standards"):
        Method.load(STORED / "fractions-1.sersplat").refit()


@pytest.mark.parametrize("figure", ["amount", "call"])
def test_a_method_says_when_a_release_answers_otherwise(tmp_path, monkeypatch, figure):
    sersplat.train(library(amount=1.0)).save(path := tmp_path / "m.sersplat")
    assert Method.load(path).check() == []
    if figure == "call":
        monkeypatch.setattr(
            Threshold, "decide", lambda _, given, __: Calls(given.probability > 2, given.probability * 0)
        )
    else:
        quantify = Calibration.quantify
        monkeypatch.setattr(
            Calibration, "quantify", lambda *given: replace(a := quantify(*given), amount=1.1 * a.amount)
        )
    with pytest.warns(SersplatWarning, match=f"m.sersplat answers otherwise.*the {figure} of s0 in check 1"):
        method = Method.load(path)
    method.save(tmp_path / "copy.sersplat")
    with pytest.warns(SersplatWarning, match="answers otherwise"):
        Method.load(tmp_path / "copy.sersplat")
