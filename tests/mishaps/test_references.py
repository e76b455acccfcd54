"""Faulty references: a test for each such row of docs/mishaps.md."""

import numpy as np
import pytest
from mishaps.solutions import (
    NORMALISATIONS,
    TRUTH,
    analysed,
    assert_right,
    measured,
    references,
)
from synthetic import SHIFTS, changed, names, pure

import sersplat
from sersplat import Library, Spectra
from sersplat.events import Warned, listening


@pytest.mark.mishap("A dead, weak, strong or wrong replicate")
@pytest.mark.parametrize(
    ("amounts", "gain", "said"),
    [
        ([1, 0, 0, 0], 0, "is noise only"),
        ([1, 0, 0, 0], 0.1, "times weaker"),
        ([1, 0, 0, 0], 10, "times stronger"),
        ([0, 1, 0, 0], 1, "looks like s1"),
        ([0, 0, 0, 0], 1, "times weaker"),
    ],
)
def test_a_bad_replicate(tmp_path, amounts, gain, said):
    bad = measured(amounts, gain, amount=1.0, unit="mol/L").replace(names=["s0"])
    with listening(lambda _: None, Warned):
        sersplat.train(Library(*references().parts, bad)).save(tmp_path / "a.sersplat")
        result = sersplat.Method.load(tmp_path / "a.sersplat").analyze(measured(TRUTH))
    assert [w for w in result.warnings if "left out: s0, replicate 5" in w and said in w], result.warnings
    np.testing.assert_allclose(result.amount, analysed(measured(TRUTH)).amount, atol=1e-4)


def relabelled(change=lambda values: values, of="s0", called=None):
    """The references, with those of one name changed or called otherwise."""
    (part,) = references().parts
    own = np.array(part.names) == of
    values = np.where(own[:, None], change(part.intensities), part.intensities)
    return Library(part.replace(intensities=values, names=np.where(own, called or of, part.names).tolist()))


@pytest.mark.mishap("A blank named `Blank 2` or `background`, or given as a substance's amount 0")
@pytest.mark.parametrize("name", ["Blank 2", "blanks", "blank (water)", "Background", "s1"])
def test_a_blank_under_another_name(name):
    result = analysed(measured(TRUTH), relabelled(of="blank", called=name))
    assert (result.substances, result.warnings) == (names(4), ())
    np.testing.assert_array_equal(result.amount, analysed(measured(TRUTH)).amount)
    assert relabelled(of="blank", called="blankophor").with_blanks().substances[-1] == "blankophor"


@pytest.mark.mishap("A blank that holds one of the substances")
def test_a_stained_blank():
    solvent = 0.05 * pure(9) + 3 * np.exp(-SHIFTS / 900)
    (part,) = references(solvent=solvent).parts
    stained = part.intensities + np.outer(np.array(part.names) == "blank", 50_000 * 0.2 * pure(2))
    for values, expected in ((part.intensities, []), (stained, [("blank", "s2")])):
        library = Library(changed(part, values))
        assert [(each.kind, each.substance) for each in sersplat.check_library(library).findings] == expected
        said = analysed(measured(TRUTH, solvent=solvent), library).warnings
        assert any("the blank has the bands of s2" in warning for warning in said) == bool(expected)


@pytest.mark.mishap("One substance's references normalised, or far weaker than the solvent that the others hold")
@pytest.mark.parametrize(("change", "said"), [(NORMALISATIONS["top"], "normalised"), (lambda v: v / 10, "weaker")])
def test_one_substance_on_another_scale(change, said):
    result = analysed(measured(TRUTH), relabelled(change))
    assert any(f"of s0 are {said}" in warning for warning in result.warnings)
    np.testing.assert_array_equal(result.present, TRUTH > 0)
    np.testing.assert_allclose(result.amount, np.where([True, False, False, False], np.nan, TRUTH), atol=0.03)


@pytest.mark.mishap("All of a substance's references only noise")
def test_references_without_a_band():
    dark = relabelled(lambda values: np.random.default_rng(0).normal(500, 5, values.shape), of="s2")
    assert any("of s2 show no band" in warning for warning in analysed(measured(TRUTH), dark).warnings)


@pytest.mark.mishap("One substance's references from two instruments, or in two forms")
def test_another_instruments_references():
    shifts = np.arange(400.0, 2200, 0.8)
    other = Spectra([1e6 * pure(k, shifts - 4, np.linspace(0.3, 2, 10)) for k in range(3)], shifts, names(3))
    for parts in ([*references().parts, other], [other, *references().parts]):
        assert_right(analysed(measured(TRUTH), Library(*parts)))
