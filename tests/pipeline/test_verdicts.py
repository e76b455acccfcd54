from dataclasses import replace

import numpy as np
import pytest
from synthetic import SHIFTS, changed, library, mixed

import sersplat
from sersplat import Limits, Result
from sersplat.errors import InputError, SersplatWarning
from sersplat.pipeline.verdicts import with_verdicts

LIMITS = Limits(["S0"], [500.0], ["µmol/L"])
pytestmark = pytest.mark.filterwarnings("ignore:amounts are withheld")


@pytest.fixture(scope="module")
def method():
    return sersplat.train(library(amount=1.0, unit="mM", exposure=1.0))


def of(*amounts, **how):
    return mixed([[amount, 0.5, 0, 0] for amount in amounts], **{"exposure": 1.0} | how)


def test_only_an_interval_wholly_on_one_side_decides(method):
    result = method.analyze(of(0, 0.2, 0.49, 0.51, 0.9), limits=LIMITS)
    assert result.verdict[:, 0].tolist() == ["pass", "pass", "inconclusive", "inconclusive", "fail"]
    assert (result.verdict[:, 1:] == "").all()
    rows = result.to_frame().query("substance == 's0'")
    assert rows["verdict"].tolist() == result.verdicts.overall.tolist() == result.verdict[:, 0].tolist()
    assert rows["verdict_reason"].tolist() == ["", "", *["interval spans the limit"] * 2, ""]


def spoilt(kind):
    clean = of(0.1)
    values = clean.intensities
    return {
        "no signal": changed(clean, values * 0),
        "detector saturated": changed(clean, values.clip(max=0.6 * values.max())),
        "amounts withheld": mixed([[0.1, 0.5, 0, 0]]),
        "could be missed at the limit": mixed([[0, 30, 0, 0]], noise=1.5, exposure=1.0),
    }[kind]


@pytest.mark.parametrize(
    "reason", ["no signal", "detector saturated", "amounts withheld", "could be missed at the limit"]
)
def test_a_spoilt_measurement_never_passes(method, reason):
    verdicts = method.analyze(spoilt(reason), limits=LIMITS).verdicts
    assert (verdicts.words[0, 0], verdicts.reasons[0, 0]) == ("inconclusive", reason)


def test_a_substance_outside_the_range_never_passes():
    references = sersplat.Library(library(1, amount=1.0, unit="mM").spectra.on(SHIFTS[SHIFTS < 900]))
    references = sersplat.Library(*references.parts, library(2).spectra[1:])
    result = sersplat.analyze(of(0).on(SHIFTS[SHIFTS > 1000]), references, limits=LIMITS)
    assert result.verdicts.reasons.tolist() == [["not looked for"]]


def test_what_is_not_calibrated_never_passes(method):
    assert sersplat.analyze(of(0, 0.1), library(), limits=LIMITS).verdicts.reasons.tolist() == [["not calibrated"]] * 2
    series = mixed([[0.5], [1]], amount=[0.5, 1]).replace(names=["s0"] * 2)
    result = sersplat.analyze(mixed([[0.7], [3]]), sersplat.Library(series), limits=Limits(["s0"], [10], [""]))
    assert result.verdicts.reasons.tolist() == [[""], ["above the calibrated range"]]


@pytest.mark.parametrize(
    "doubt", [{"notes": {"resembles": np.array(["s1; s0"], object)}}, {"flags": {"crowded": np.ones(1, bool)}}]
)
def test_a_substance_that_may_have_been_overlooked_never_passes(method, doubt):
    result = replace(method.analyze(of(0)), **doubt)
    assert with_verdicts(result, LIMITS).verdicts.reasons.tolist() == [["identity uncertain"]]


def test_a_blank_passes_whatever_its_noise_resembles(method):
    blank = replace(method.analyze(of(0)), notes={"resembles": np.array(["s0"], object)}, unexplained=np.zeros(1))
    blank = replace(blank, present=np.zeros_like(blank.present))
    assert with_verdicts(blank, LIMITS).verdicts.overall.tolist() == ["pass"]


def test_a_limit_that_the_library_lacks_keeps_its_rows_through_a_file(method, tmp_path):
    limits = Limits(["s0", "s_1"], [0.5, 1], ["mM", "mM"])
    with pytest.warns(SersplatWarning, match=r"no 's_1' \(is it 's1'\?\)"):
        result = method.analyze(of(0, 0.9), limits=limits)
    assert result.verdicts.overall.tolist() == ["inconclusive", "fail"]
    assert result.to_frame().query("substance == 's_1'")["verdict_reason"].tolist() == ["not in the library"] * 2
    result.save(tmp_path / "result.csv")
    read = Result.read(tmp_path / "result.csv").verdicts
    assert read.limits == limits
    assert read.outcomes.tolist() == result.verdicts.outcomes.tolist()


@pytest.mark.parametrize(
    ("name", "unit", "message"),
    [("s0", "mg/L", "cannot be converted"), ("s0", "", "has no unit"), ("water", "mM", "none of 'water'")],
)
def test_limits_that_cannot_be_compared_are_refused(method, name, unit, message):
    with pytest.raises(InputError, match=message):
        method.analyze(of(0), limits=Limits([name], [1], [unit]))


def test_groups_and_dilutions_are_judged_as_reported(method):
    result = method.analyze(of(0.2, 0.2, well=["a", "a"]), limits=LIMITS, group_by="well", dilution=5)
    assert result.verdict[:, 0].tolist() == ["fail"]


@pytest.mark.parametrize(
    "text",
    [
        "substance,limit,unit\nthiram,0.5,mg/L\nphosmet,2,mg/L\n",
        "\ufeffLimits for 2027\n\nSubstance;Limit;Unit\r\nthiram ;0,5;mg/L\r\n;;\r\nphosmet;2;mg/L\r\n",
        "Analyte\tMRL (mg/L)\tnote\nthiram\t0.5*\tx\nphosmet\t≤ 2\t\n",
        "name,max\nthiram,<0.5 mg/L\nphosmet,2 mg/L\n",
    ],
)
def test_limits_are_read_as_people_write_them(tmp_path, text):
    (tmp_path / "limits.csv").write_text(text, encoding="utf-8")
    assert sersplat.read_limits(tmp_path / "limits.csv") == Limits(["thiram", "phosmet"], [0.5, 2], ["mg/L"] * 2)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a,,mM", "no limit"),
        ("a,>2,mM", "no number"),
        ("a,-1,mM", "0 or more"),
        ("a,1,mM\nA,2,mM", "two"),
        ("", "a row"),
    ],
)
def test_a_faulty_table_is_refused_by_name(tmp_path, rows, message):
    (tmp_path / "limits.csv").write_text(f"substance,limit,unit\n{rows}\n")
    with pytest.raises(InputError, match=rf"limits\.csv: .*{message}"):
        sersplat.read_limits(tmp_path / "limits.csv")


def test_the_command_writes_verdicts_and_spares_the_limits(run, tmp_path):
    (tmp_path / "limits.csv").write_text(f"substance,limit,unit\n{sersplat.demo.SUBSTANCES[0]},1500,nM\n")
    assert run("analyze samples.csv -l library.csv --limits limits.csv -o result.csv")[0] == 0
    result, truth = Result.read("result.csv"), sersplat.read_truth("truth.csv")
    assert (result.verdicts.overall == np.where(truth.rows(result.samples)[:, 0] > 0, "fail", "pass")).all()
    assert run("analyze samples.csv -l library.csv --limits limits.csv -o limits.csv")[0] != 0


def test_verdicts_on_measured_sugars(shared):
    folder = shared / "data/sugars-bright"
    limits = Limits(["glucose"], [120], ["mM"])
    result = sersplat.analyze(folder / "samples.csv", sersplat.Library.read(folder / "library.csv"), limits=limits)
    truth = sersplat.read_truth(folder / "truth.csv")
    over = truth.rows(result.samples)[:, truth.substances.index("glucose")] > 0.12
    assert (result.verdicts.overall != "inconclusive").mean() >= 0.9
    assert (result.verdicts.overall == np.where(over, "pass", "fail")).mean() <= 0.01
