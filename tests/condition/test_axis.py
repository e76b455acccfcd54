import numpy as np
import pandas as pd
import pytest
from synthetic import SHIFTS, STANDARDS, changed, compositions, library, mixed, names, pure, standard

import sersplat
from sersplat import Mixtures, Spectra
from sersplat.condition.axis import AxisCorrection
from sersplat.condition.bands import find_bands
from sersplat.errors import InputError, UsageError
from sersplat.events import listening


def saved(spectra, path):
    spectra.to_frame().to_csv(path, index=False)
    return path


def test_bands_are_placed_and_measured():
    values = sum(h * np.exp(-4 * np.log(2) * ((SHIFTS - c) / w) ** 2) for c, h, w in [(600.3, 5, 8), (1204.9, 2, 20)])
    noise = np.random.default_rng(0).normal(0, 0.02, len(SHIFTS))
    bands = find_bands(SHIFTS, values + SHIFTS / 50 + noise)
    np.testing.assert_allclose(bands.shift, [600.3, 1204.9], atol=0.3)
    np.testing.assert_allclose([bands.height, bands.width], [[5, 2], [8, 20]], rtol=0.12)
    assert not len(find_bands(SHIFTS, noise).shift)


@pytest.mark.parametrize("name", STANDARDS)
@pytest.mark.parametrize("seed", range(4))
def test_any_error_of_the_axis_is_undone(name, seed):
    rng, shifts = np.random.default_rng(seed), np.arange(300, 1800, [0.7, 1.3, 2.5, 4][seed])
    offset, stretch = (rng.uniform(-18, 18), 0) if name == "silicon" else rng.uniform(-1, 1, 2) * [30, 0.01]
    true = shifts + offset + stretch * (shifts - 1000)
    correction = AxisCorrection.of(standard(name, true, shifts, seed))
    assert correction.standard == name
    np.testing.assert_allclose(correction.corrected(shifts), true, atol=0.6)


def test_a_curved_axis_is_straightened():
    true = SHIFTS + 3 * ((SHIFTS - 1000) / 650) ** 2
    np.testing.assert_allclose(AxisCorrection.of(standard("acetaminophen", true)).corrected(SHIFTS), true, atol=0.4)


def test_a_spike_and_a_dead_replicate_do_no_harm():
    values = np.array([standard("silicon", SHIFTS + 5).intensities[0], np.zeros(len(SHIFTS))])
    values[0, 500] += 300
    assert AxisCorrection.of(Spectra(values, SHIFTS)).corrected(np.array([1000.0])) == pytest.approx(1005, abs=0.2)


def test_nothing_else_is_taken_for_a_standard():
    polystyrene = standard("polystyrene")
    blend = changed(polystyrene, polystyrene.intensities + 50 * pure(0))
    others = [blend, standard("silicon", SHIFTS + 28), mixed([[0.0]]), *(mixed(row) for row in np.eye(40))]
    for spectrum in others:
        with pytest.raises(InputError, match="is not polystyrene"):
            AxisCorrection.of(spectrum)


def test_a_standard_of_another_laser_is_refused():
    with pytest.raises(InputError, match="785 nm and the axis standard at 532 nm"):
        sersplat.analyze(mixed(compositions(1), laser=785), library(), axis_standard=standard("silicon", laser=532))


def test_a_method_keeps_its_standard_until_it_is_given_another(tmp_path):
    then, now = SHIFTS + 34 + 0.01 * (SHIFTS - 1000), SHIFTS - 36
    amounts, known = compositions(6), compositions(10, seed=1)
    file = saved(standard("polystyrene", then), tmp_path / "ps.csv")
    standards = Mixtures(mixed(known, true_shifts=then), names(4), known)
    method = sersplat.train(library(), standards=standards, axis_standard=file)
    with pytest.raises(UsageError, match="one of the inputs"):
        method.save(file)
    method.save(tmp_path / "m.sersplat")
    assert str(tmp_path).encode() not in (tmp_path / "m.sersplat").read_bytes()
    loaded = sersplat.Method.load(tmp_path / "m.sersplat")
    for kept in (loaded, loaded.refit()):
        np.testing.assert_allclose(kept.analyze(mixed(amounts, true_shifts=then)).amount, amounts, atol=0.03)
    result = loaded.analyze(mixed(amounts, true_shifts=now), axis_standard=standard("cyclohexane", now))
    np.testing.assert_allclose(result.amount, amounts, atol=0.03)
    np.testing.assert_allclose(result.to_frame()["axis_correction"], -36, atol=0.2)
    assert "cyclohexane" in result.method.describe()["axis"]


def test_a_standard_that_cannot_be_used_ends_the_run_and_is_named(tmp_path):
    (tmp_path / "empty.csv").touch()
    for file in (tmp_path / "empty.csv", saved(mixed(compositions(1)), tmp_path / "other.csv")):
        with listening(lambda _: None), pytest.raises(InputError, match=file.name):
            sersplat.analyze(mixed(compositions(1)), library(), axis_standard=file)


def test_the_commands_take_a_standard(run, tmp_path):
    saved(standard("polystyrene", SHIFTS - 35), tmp_path / "ps.csv")
    samples = sersplat.read("samples.csv")
    saved(samples.replace(shifts=samples.shifts + 35), tmp_path / "off.csv")
    run("analyze samples.csv -l library.csv --all -o right.csv")
    status, _, said = run("analyze off.csv -l library.csv --axis-standard ps.csv --all -o a.csv --report a.html")
    assert status == 0
    assert "moved by -35.0 cm⁻¹, as polystyrene shows" in said
    assert "moved by -35.0 cm⁻¹" in (tmp_path / "a.html").read_text(encoding="utf-8")
    run("train -l library.csv --axis-standard ps.csv -o m.sersplat")
    run("analyze off.csv -m m.sersplat --all -o b.csv")
    for file in ("a.csv", "b.csv"):
        assert pd.read_csv(file)["present"].equals(pd.read_csv("right.csv")["present"])
    run("convert off.csv --axis-standard ps.csv -o mended.csv")
    np.testing.assert_allclose(sersplat.read("mended.csv").shifts, samples.shifts, atol=0.2)
    assert run("analyze off.csv -l library.csv --axis-standard ps.csv -o ps.csv")[0] == 2


def test_polystyrene_brings_measured_calcite_together(shared):
    """The main band of calcite, which took no part in the correction, on each set-up that measured both."""
    spectra = sersplat.read(shared / "data/round-robin/samples.csv")
    set_ups = {}
    for row, (site, instrument, material, _, optics, *_) in enumerate(f"{n}__".split("_") for n in spectra.names):
        set_ups.setdefault((site, instrument, optics), {})[material[:3].replace("Pol", "PST")] = spectra[row]
    raw, corrected = [], []
    for own in (own for own in set_ups.values() if {"PST", "nCA"} <= set(own)):
        bands = find_bands(spectra.shifts, own["nCA"].intensities[0])
        raw.append(bands.shift[np.abs(bands.shift - 1086).argmin()])
        corrected.append(AxisCorrection.of(own["PST"]).corrected(np.array(raw[-1])))
    assert len(raw) == 10
    assert np.ptp(raw) > 7
    assert np.ptp(corrected) < 2
