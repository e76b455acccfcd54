"""A test for each row of docs/mishaps.md, on simulated spectra of solutions as a detector would count them."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from synthetic import SHIFTS, changed, compositions, names, pure

import sersplat
from sersplat import Library, Mixtures, Spectra, Truth
from sersplat.errors import InputError, SersplatWarning, UsageError
from sersplat.events import Warned, listening
from sersplat.report.answers import answers

ROWS = []
TRUTH = np.array([[0.5, 0.3, 0, 0], [0, 0.2, 0, 0.8]])
SOLVENT = 2 * pure(9) + 3 * np.exp(-SHIFTS / 900)


def mishap(row):
    ROWS.append(row)
    return lambda test: test


def measured(amounts, gain=1.0, seed=0, solvent=SOLVENT, **metadata):
    clean = 50_000 * gain * (np.atleast_2d(amounts) @ [pure(k) for k in range(4)] + solvent)
    counts = np.random.default_rng(seed).normal(clean, np.sqrt(clean + 25))
    return Spectra(counts, SHIFTS, metadata=metadata)


def references(unit="mol/L", solvent=SOLVENT, **metadata):
    amounts = np.repeat(np.eye(5, 4), 4, axis=0)
    spectra = measured(amounts, seed=99, solvent=solvent, amount=amounts.sum(axis=1), unit=unit, **metadata)
    return Library(spectra.replace(names=np.repeat([*names(4), "blank"], 4).tolist()))


def analysed(samples, library=None, **how):
    with listening(lambda _: None, Warned):
        return sersplat.analyze(samples, library or references(), **how)


def assert_withheld(result, reason):
    assert np.isnan([result.amount, result.amount_low, result.amount_high]).all()
    assert result.flags["amounts_withheld"].all()
    assert any(reason in warning for warning in result.warnings), result.warnings
    np.testing.assert_array_equal(result.present, TRUTH > 0)


def assert_right(result, truth=TRUTH):
    np.testing.assert_allclose(result.amount, truth, atol=0.03)
    assert not result.flags["amounts_withheld"].any()


@mishap("Exposure or power stated on one side only")
@pytest.mark.parametrize(("key", "text"), [("exposure", "500 ms"), ("laser_power", "0.0005W")])
def test_a_setting_on_one_side(key, text):
    faint, stated = measured(TRUTH, gain=0.1), references(**{key: 5})
    assert_withheld(analysed(faint, stated), f"--assume {key}=")
    assert_right(analysed(faint, stated, assume={key: text}))
    bright = measured(TRUTH, **{key: 0.5})
    assert_withheld(analysed(bright), f"--assume {key}=")
    assert_right(analysed(bright, assume={key: text}))


@mishap("Another exposure, or another power in mW")
def test_proportional_settings():
    samples = measured(TRUTH, gain=0.2, exposure=2, laser_power=15, laser_power_unit="mW")
    assert_right(analysed(samples, references(exposure=5, laser_power=30)))


@mishap("Another power in % or as a level")
@pytest.mark.parametrize(
    ("theirs", "power", "ours"), [("mW", 50, "%"), ("%", 50, "mW"), ("%", 25, "%"), ("level", 25, "")]
)
def test_a_power_on_a_dial(theirs, power, ours):
    library = references(laser_power=50, laser_power_unit=theirs)
    assert_withheld(analysed(measured(TRUTH, laser_power=power, laser_power_unit=ours), library), "not both are in mW")
    assert_right(analysed(measured(TRUTH, laser_power=50, laser_power_unit=theirs), library))


@mishap("Other accumulations, or another filter, laser, objective, grating or instrument")
@pytest.mark.parametrize(
    ("key", "theirs", "same", "other"),
    [
        ("accumulations", 4, "4.0", 2),
        ("filter", 100.0, 100, 10),
        ("laser", 785, 784.6, 532),
        ("objective", "x50 LWD", "X50 lwd ", "x10"),
        ("grating", 1200, 1200.0, 600),
        ("instrument", "WP-01", "WP-01", "WP-02"),
    ],
)
def test_other_settings(key, theirs, same, other):
    library = references(**{key: theirs})
    assert_withheld(analysed(measured(TRUTH, **{key: other}), library), key)
    assert_right(analysed(measured(TRUTH, **{key: same}), library))


NORMALISATIONS = {
    "top": lambda v: v / v.max(axis=1, keepdims=True),
    "per cent": lambda v: 100 * v / v.max(axis=1, keepdims=True),
    "range": lambda v: (v - v.min(axis=1, keepdims=True)) / np.ptp(v, axis=1, keepdims=True),
    "sum": lambda v: v / v.sum(axis=1, keepdims=True),
    "norm": lambda v: v / np.linalg.norm(v, axis=1, keepdims=True),
    "snv": lambda v: (v - v.mean(axis=1, keepdims=True)) / v.std(axis=1, keepdims=True),
}


@mishap("Samples or references normalised")
@pytest.mark.parametrize("how", NORMALISATIONS)
@pytest.mark.parametrize("sides", ["samples", "references", "both"])
def test_normalised_spectra(how, sides):
    def normalised(spectra):
        return changed(spectra, np.vectorize(lambda v: float(f"{v:.5g}"))(NORMALISATIONS[how](spectra.intensities)))

    samples = measured(TRUTH) if sides == "references" else normalised(measured(TRUTH))
    library = references() if sides == "samples" else references().map(normalised)
    assert_withheld(analysed(samples, library), "normalised")


@mishap("Samples on another scale, with no setting to say so")
def test_an_unstated_scale():
    for gain in (0.1, 10):
        assert_withheld(analysed(measured(TRUTH, gain)), "blank's bands")
    dry = measured(TRUTH, solvent=0)
    for gain in (1e-4, 1e4):
        assert_withheld(analysed(changed(dry, gain * dry.intensities), references(solvent=0)), "signal and noise")
    assert_right(analysed(measured(TRUTH / 50, solvent=0), references(solvent=0)), TRUTH / 50)


@mishap("The laser off")
@pytest.mark.parametrize("smoothing", [1, 3])
def test_noise_alone(smoothing):
    noise = np.random.default_rng(0).normal(0, 5, (200, len(SHIFTS) + smoothing - 1))
    noise = np.lib.stride_tricks.sliding_window_view(noise, smoothing, axis=1).mean(axis=2)
    dark = Spectra(500 + SHIFTS / 100 + noise, SHIFTS)
    result = analysed(dark)
    assert result.flags["no_signal"].mean() >= 0.99
    dead = result.flags["no_signal"]
    assert np.isnan([result.amount[dead], result.amount_high[dead], result.detection_limit[dead]]).all()
    assert not analysed(measured(np.zeros((20, 4)), gain=0.02)).flags["no_signal"].any()
    clean = analysed(dark, references(solvent=0))
    assert not clean.flags["no_signal"].any()
    assert np.isfinite(clean.detection_limit).all()


@mishap("Points 5 cm⁻¹ or more apart")
@pytest.mark.parametrize("step", [5, 6, 8, 12])
@pytest.mark.parametrize("phase", [0, 0.25, 0.5])
def test_narrow_bands_on_a_coarse_axis(step, phase):
    fine = np.arange(400.0, 1600, 0.25)
    sharp = 1 / (1 + ((fine - 1000 + phase * step) / 2.5) ** 2)
    library = Library(Spectra([sharp, pure(1, fine)], fine, ["sharp", "broad"], {"amount": 1.0}))
    cells = len(fine) // (4 * step)
    values, shifts = (v[: cells * 4 * step].reshape(cells, -1).mean(axis=1) for v in (sharp + pure(1, fine) / 4, fine))
    result = analysed(Spectra(values + np.random.default_rng(0).normal(0, 0.002, cells), shifts), library)
    assert result.present.all()
    np.testing.assert_allclose(result.amount, [[1, 0.25]], rtol=0.25)


@mishap("Dead pixels, a filler such as −9999, or counts that overflowed")
@pytest.mark.parametrize("fault", ["dead", "filler", "overflow"])
def test_points_that_drop_out(fault):
    samples = measured(TRUTH)
    values, scattered = samples.intensities, np.arange(len(SHIFTS)) % 40 == 7
    if fault == "overflow":
        ceiling = np.quantile(values, 0.97, axis=1, keepdims=True)
        values = np.where(values > ceiling, values - 2 * ceiling, values)
    else:
        values = np.where(scattered, 0, values) if fault == "dead" else np.where(abs(SHIFTS - 900) < 40, -99999, values)
    result = analysed(changed(samples, values))
    assert_right(result)
    assert result.flags["missing_values"].all()
    assert not result.flags["unknown"].any()


@mishap("A clipped band, with the baseline removed since")
def test_a_tilted_plateau():
    samples = measured(TRUTH)
    clipped = np.minimum(samples.intensities, np.quantile(samples.intensities, 0.97, axis=1, keepdims=True))
    result = analysed(changed(samples, clipped - 150_000 * np.exp(-SHIFTS / 900) / 3))
    assert_right(result)
    assert result.flags["saturated"].all()


@mishap("Spectra upside down, in reverse order, or on an axis up to 300 cm⁻¹ off")
def test_spectra_that_were_saved_wrongly():
    samples, method = measured(TRUTH), sersplat.train(references())
    for wrong, said in (
        (changed(samples, -samples.intensities), "upside down"),
        (changed(samples, samples.intensities[:, ::-1]), "in reverse"),
        (samples.replace(shifts=SHIFTS + 85), "with -8[456] cm⁻¹"),
        (samples.replace(shifts=SHIFTS - 270), r"with \+2(69|70|71) cm⁻¹"),
    ):
        with pytest.warns(SersplatWarning, match=said):
            assert method.analyze(wrong).flags["unknown"].all()
    run = measured(compositions(40))
    assert any("added to their axis" in warning for warning in analysed(run.replace(shifts=SHIFTS + 85)).warnings)
    for seed in range(20, 30):
        foreign = analysed(measured(np.zeros(4), solvent=pure(seed)))
        assert not any("match no reference" in warning for warning in foreign.warnings)


@mishap("A dead, weak, strong or wrong replicate")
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


@mishap("A blank named `Blank 2` or `background`, or given as a substance's amount 0")
@pytest.mark.parametrize("name", ["Blank 2", "blanks", "blank (water)", "Background", "s1"])
def test_a_blank_under_another_name(name):
    result = analysed(measured(TRUTH), relabelled(of="blank", called=name))
    assert (result.substances, result.warnings) == (names(4), ())
    np.testing.assert_array_equal(result.amount, analysed(measured(TRUTH)).amount)
    assert relabelled(of="blank", called="blankophor").with_blanks().substances[-1] == "blankophor"


@mishap("A blank that holds one of the substances")
def test_a_stained_blank():
    solvent = 0.05 * pure(9) + 3 * np.exp(-SHIFTS / 900)
    (part,) = references(solvent=solvent).parts
    stained = part.intensities + np.outer(np.array(part.names) == "blank", 50_000 * 0.2 * pure(2))
    for values, expected in ((part.intensities, []), (stained, [("blank", "s2")])):
        library = Library(changed(part, values))
        assert [(each.kind, each.substance) for each in sersplat.check_library(library).findings] == expected
        said = analysed(measured(TRUTH, solvent=solvent), library).warnings
        assert any("the blank has the bands of s2" in warning for warning in said) == bool(expected)


@mishap("One substance's references normalised, or far weaker than the solvent that the others hold")
@pytest.mark.parametrize(("change", "said"), [(NORMALISATIONS["top"], "normalised"), (lambda v: v / 10, "weaker")])
def test_one_substance_on_another_scale(change, said):
    result = analysed(measured(TRUTH), relabelled(change))
    assert any(f"of s0 are {said}" in warning for warning in result.warnings)
    np.testing.assert_array_equal(result.present, TRUTH > 0)
    np.testing.assert_allclose(result.amount, np.where([True, False, False, False], np.nan, TRUTH), atol=0.03)


@mishap("All of a substance's references only noise")
def test_references_without_a_band():
    dark = relabelled(lambda values: np.random.default_rng(0).normal(500, 5, values.shape), of="s2")
    assert any("of s2 show no band" in warning for warning in analysed(measured(TRUTH), dark).warnings)


@mishap("One substance's references from two instruments, or in two forms")
def test_another_instruments_references():
    shifts = np.arange(400.0, 2200, 0.8)
    other = Spectra([1e6 * pure(k, shifts - 4, np.linspace(0.3, 2, 10)) for k in range(3)], shifts, names(3))
    for parts in ([*references().parts, other], [other, *references().parts]):
        assert_right(analysed(measured(TRUTH), Library(*parts)))


@mishap("A dead spot in a group")
@pytest.mark.parametrize("gain", [0, 0.05])
def test_a_dead_spot(gain):
    spots = [measured(np.repeat(TRUTH[:1], 3, axis=0), well="a"), measured(TRUTH[0], gain, well="a")]
    result = analysed(spots, group_by="well")
    assert_right(result, TRUTH[:1])
    assert (result.metadata["spots"][0], result.metadata["spots_left_out"][0]) == (3, 1)
    assert result.notes["spots_found"].tolist() == [[3, 3, 0, 0]]
    assert not result.flags["uneven"].any()


@mishap("A hot spot in a group")
@pytest.mark.parametrize(("spots", "hot"), [(10, 1.0), (200, 0.2)])
def test_a_hot_spot(spots, hot):
    amounts = np.zeros((spots, 4))
    amounts[3, 0], amounts[:, 1] = hot, 0.5
    result = analysed(measured(amounts, well="a"), group_by="well")
    assert result.present.tolist() == [[True, True, False, False]]
    assert result.flags["uneven"].tolist() == [[True, False, False, False]]
    assert result.notes["spots_found"].tolist() == [[1, spots, 0, 0]]
    np.testing.assert_allclose(result.notes["spot_high"][0, 0], hot, rtol=0.1)
    assert result.amount_high[0, 0] > 2.5 * hot / spots


@mishap("A substance whose bands lie outside the sample's range")
@pytest.mark.parametrize("count", [1, 101])
def test_a_substance_that_cannot_be_looked_for(count):
    far = np.arange(2000.0, 3200)
    peaks = np.exp(-(((far - np.linspace(2100, 3100, count)[:, None]) / 5) ** 2))
    others = Spectra(peaks, far, [f"far {number}" for number in range(count)])
    result = analysed(measured(TRUTH[:1]), Library(*references().parts, others))
    table = result.to_frame()
    assert table["substance"].tolist() == ["s0", "s1", "far 0"][: 3 if count == 1 else 2]
    assert table["flags"].tolist() == (["", "", "out_of_range"] if count == 1 else ["out_of_range"] * 2)
    assert np.isnan(result.detection_limit[:, 4:]).all()


@mishap("A reference analysed against its own library")
@pytest.mark.parametrize("file", ["chemicals/library.csv", "collection/library.csv"])
def test_a_reference_finds_itself(shared, file):
    with listening(lambda _: None, Warned):
        method = sersplat.train(library := Library.read(shared / "data" / file))
    for part in library.parts:
        result = method.analyze(part)
        own = np.arange(len(part)), [result.substances.index(name) for name in part.names]
        twinned = [name in rivals for name, rivals in zip(part.names, result.notes["confused_with"], strict=True)]
        assert np.compress(~(result.present[own] | twinned), part.names).tolist() == []


@mishap("Very many substances in one sample")
@pytest.mark.parametrize("count", [40, 80])
def test_a_crowded_sample_is_not_cut_short_in_silence(count):
    shifts = np.arange(300.0, 3300, 2)
    centres = np.random.default_rng(0).uniform(320, 3280, (90, 6, 1))
    spectra = Spectra((1 / (1 + ((shifts - centres) / 4) ** 2)).sum(axis=1), shifts, names(90))
    result = analysed(Spectra(spectra.intensities[:count].sum(axis=0), shifts), Library(spectra))
    assert result.flags["crowded"][0] == (count > 64)
    assert count > 64 or result.present[0].tolist() == [k < count for k in range(90)]


@mishap("One substance under two names")
def test_replicates_under_two_names():
    spectra = references().parts[0]
    library = Library(spectra.replace(names=["twin", "twin", *spectra.names[2:]]))
    result = analysed(measured(np.tile(TRUTH[0], (20, 1))), library)
    assert result.flags["ambiguous"].all()
    assert set(result.notes["confused_with"]) == {"s0 or twin"}
    assert result.probability[:, library.places(["s0", "twin"])].max() < 0.9


@mishap("A substance's main band masked, saturated or cut out of the axis")
@pytest.mark.parametrize("how", ["masked", "saturated", "cut out"])
def test_a_band_that_is_hidden(how):
    lone, hidden = 30 * np.exp(-(((SHIFTS - 1050) / 9) ** 2)), abs(SHIFTS - 1050) < 40
    library = Library(*references().parts, Spectra(50_000 * (lone + SOLVENT), SHIFTS, ["lone"], {"amount": 1.0}))
    values = measured(TRUTH[:1], solvent=SOLVENT + lone).intensities
    if how == "saturated":
        sample = Spectra(np.where(hidden, 2 * values.max(), values), SHIFTS)
    else:
        sample = (
            Spectra(values, SHIFTS, mask=[hidden]) if how == "masked" else Spectra(values[:, ~hidden], SHIFTS[~hidden])
        )
    result = analysed(sample, library)
    assert result.present.tolist() == [[True, True, False, False, False]]
    assert result.unsearched.tolist() == [[False, False, False, False, True]]
    assert np.isnan(result.amount_high[0]).tolist() == [False, False, False, False, True]


@mishap("A substance not found")
def test_one_bound_that_holds():
    amounts = np.tile([0.5, 0, 0, 0], (300, 1))
    amounts[:, 1] = np.random.default_rng(0).uniform(0, 0.08, 300)
    result = analysed(measured(amounts, 0.002), references().map(lambda part: changed(part, part.intensities * 0.002)))
    missed = ~result.present & (amounts > 0)
    assert missed.sum() > 30
    assert (amounts <= result.detection_limit)[missed].mean() >= 0.97
    np.testing.assert_array_equal(result.detection_limit[~result.present], result.amount_high[~result.present])
    absent = next(finding for finding in next(answers(result)).findings if not finding.present)
    assert absent.estimate == f"<{absent.limit}"
    assert float(absent.limit.split()[0]) >= absent.amount_high


@mishap("Another threshold")
def test_every_figure_describes_the_set_called():
    blends = np.random.default_rng(0).dirichlet(np.ones(4), 12)
    standards = Mixtures(measured(blends, seed=5), names(4), blends)
    samples = measured(np.column_stack([np.ones(60), np.linspace(0, 0.3, 60), np.zeros((60, 2))]), 0.0004)
    lenient, strict = (
        analysed(samples, standards=standards, options={"threshold": {"probability": cut}}) for cut in (0.01, 0.99)
    )
    dropped = (lenient.present & ~strict.present).any(axis=1) & strict.present.any(axis=1)
    assert dropped.sum() >= 3
    for result in (lenient, strict):
        np.testing.assert_allclose(result.amount[result.present.any(axis=1)].sum(axis=1), 1)
        assert not result.share[~result.present].any()
    assert (strict.unexplained >= lenient.unexplained - 1e-6)[dropped].all()
    assert strict.share[dropped, 0].mean() != lenient.share[dropped, 0].mean()


@mishap("An output named as an input")
def test_no_input_is_overwritten(tmp_path):
    files = samples, library, standards, amounts = [tmp_path / f"{name}.csv" for name in "abcd"]
    blends = compositions(8, most=4)
    measured(TRUTH).to_frame().to_csv(samples, index=False)
    references().spectra.to_frame().rename(columns={"sample": "substance"}).to_csv(library, index=False)
    measured(blends).to_frame().to_csv(standards, index=False)
    pd.DataFrame(blends, range(1, 9), names(4)).to_csv(amounts, index_label="sample")
    before = [file.read_bytes() for file in files]
    method = sersplat.train(library, standards=Mixtures.read(standards, amounts))
    for given in (samples, sersplat.read(samples), [sersplat.read(samples)[:1]]):
        result = method.analyze(given)
        for file in files:
            with pytest.raises(UsageError, match="one of the inputs"):
                result.save(file)
    with pytest.raises(UsageError, match="one of the inputs"):
        method.save(library)
    assert [file.read_bytes() for file in files] == before


@mishap("Two substances in one file, in a library's folder")
def test_a_file_of_two_substances(tmp_path):
    columns = measured(np.eye(2, 4), solvent=SOLVENT / 5).intensities.T
    pd.DataFrame(columns, SHIFTS, ["glucose", "fructose"]).to_csv(tmp_path / "sugars.csv", index_label="shift")
    assert Library.read(tmp_path).substances == ["glucose", "fructose"]


@mishap("Amounts in different units")
def test_units(tmp_path):
    result = analysed(measured(TRUTH))
    assert sersplat.evaluate(result, Truth(result.samples, names(4), 1000 * TRUTH, "mM")).overall_amounts.rmse < 30
    with pytest.warns(SersplatWarning, match="mol/L cannot be compared with a truth in mg/L"):
        assert sersplat.evaluate(result, Truth(result.samples, names(4), TRUTH, "mg/L")).overall_amounts is None
    (part,) = references().parts
    milli = np.arange(len(part)) % 2 == 1
    stated = {"amount": part.metadata["amount"] * np.where(milli, 1000, 1), "unit": np.where(milli, "mM", "mol/L")}
    assert_right(analysed(measured(TRUTH), Library(Spectra(part.intensities, SHIFTS, part.names, stated))))
    for text in ("sample,a (mM),b (µM)\ns,2,500\n", "sample,substance,amount,unit\ns,a,2,mM\ns,b,500,umol/L\n"):
        (tmp_path / "truth.csv").write_text(text, encoding="utf-8")
        truth = sersplat.read_truth(tmp_path / "truth.csv")
        assert (truth.amounts.tolist(), truth.unit) == ([[2, 0.5]], "mM")


@mishap("A dilution of parts of a whole")
def test_a_dilution_cannot_make_more_than_the_whole():
    blends = np.random.default_rng(0).dirichlet(np.ones(4), 12)
    result = analysed(measured(TRUTH), standards=Mixtures(measured(blends, seed=5), names(4), 100 * blends), dilution=4)
    np.testing.assert_allclose(result.amount.sum(axis=1), 100)
    np.testing.assert_allclose(analysed(measured(TRUTH), references("%"), dilution=10).amount, 10 * TRUTH, atol=0.3)
    assert_withheld(analysed(measured(TRUTH), references("%"), dilution=400), "above 100 %")


@mishap("A file outside the library's range")
def test_a_file_on_another_axis(tmp_path):
    Spectra(pure(0), SHIFTS + 2000).to_frame().to_csv(tmp_path / "far.csv", index=False)
    with pytest.raises(InputError, match=r"far\.csv: the spectra \(2300 to"):
        sersplat.analyze(tmp_path / "far.csv", references())


@mishap("A closed terminal")
@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize("ending", ["SIGHUP", "SIGTERM"])
def test_a_signal_leaves_nothing_behind(tmp_path, ending):
    script = "import signal, time, sersplat.api, sersplat.cli; signal.signal(signal.SIGHUP, signal.SIG_DFL);"
    script += "sersplat.api.train = lambda *a, **k: time.sleep(60); sersplat.cli.main()"
    references().spectra.to_frame().rename(columns={"sample": "substance"}).to_csv(tmp_path / "l.csv", index=False)
    run = subprocess.Popen([sys.executable, "-c", script, "train", "-l", "l.csv", "-o", "m.sersplat"], cwd=tmp_path)
    while not list(tmp_path.glob(".sersplat-*")):
        assert run.poll() is None
        time.sleep(0.01)
    run.send_signal(signal.Signals[ending])
    assert run.wait() == 128 + signal.Signals[ending]
    assert not list(tmp_path.glob("*sersplat*"))


def test_the_page_lists_these_mishaps():
    page = (Path(__file__).parents[1] / "docs/mishaps.md").read_text(encoding="utf-8").partition("\n## ")[0]
    assert [line.split(" | ")[0][2:] for line in page.splitlines() if line.startswith("| ")][1:] == ROWS
