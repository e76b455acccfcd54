"""Settings and scale: a test for each such row of docs/mishaps.md."""

import numpy as np
import pytest
from mishaps.solutions import (
    NORMALISATIONS,
    TRUTH,
    analysed,
    assert_right,
    assert_withheld,
    measured,
    references,
)
from synthetic import changed


@pytest.mark.mishap("Exposure or power stated on one side only")
@pytest.mark.parametrize(("key", "text"), [("exposure", "500 ms"), ("laser_power", "0.0005W")])
def test_a_setting_on_one_side(key, text):
    faint, stated = measured(TRUTH, gain=0.1), references(**{key: 5})
    assert_withheld(analysed(faint, stated), f"--assume {key}=")
    assert_right(analysed(faint, stated, assume={key: text}))
    bright = measured(TRUTH, **{key: 0.5})
    assert_withheld(analysed(bright), f"--assume {key}=")
    assert_right(analysed(bright, assume={key: text}))


@pytest.mark.mishap("Another exposure, or another power in mW")
def test_proportional_settings():
    samples = measured(TRUTH, gain=0.2, exposure=2, laser_power=15, laser_power_unit="mW")
    assert_right(analysed(samples, references(exposure=5, laser_power=30)))


@pytest.mark.mishap("Another power in % or as a level")
@pytest.mark.parametrize(
    ("theirs", "power", "ours"), [("mW", 50, "%"), ("%", 50, "mW"), ("%", 25, "%"), ("level", 25, "")]
)
def test_a_power_on_a_dial(theirs, power, ours):
    library = references(laser_power=50, laser_power_unit=theirs)
    assert_withheld(analysed(measured(TRUTH, laser_power=power, laser_power_unit=ours), library), "not both are in mW")
    assert_right(analysed(measured(TRUTH, laser_power=50, laser_power_unit=theirs), library))


@pytest.mark.mishap("Other accumulations, or another filter, laser, objective, grating or instrument")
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


@pytest.mark.mishap("Samples or references normalised")
@pytest.mark.parametrize("how", NORMALISATIONS)
@pytest.mark.parametrize("sides", ["samples", "references", "both"])
def test_normalised_spectra(how, sides):
    def normalised(spectra):
        return changed(spectra, np.vectorize(lambda v: float(f"{v:.5g}"))(NORMALISATIONS[how](spectra.intensities)))

    samples = measured(TRUTH) if sides == "references" else normalised(measured(TRUTH))
    library = references() if sides == "samples" else references().map(normalised)
    assert_withheld(analysed(samples, library), "normalised")


@pytest.mark.mishap("Samples on another scale, with no setting to say so")
def test_an_unstated_scale():
    for gain in (0.1, 10):
        assert_withheld(analysed(measured(TRUTH, gain)), "blank's bands")
    dry = measured(TRUTH, solvent=0)
    for gain in (1e-4, 1e4):
        assert_withheld(analysed(changed(dry, gain * dry.intensities), references(solvent=0)), "signal and noise")
    assert_right(analysed(measured(TRUTH / 50, solvent=0), references(solvent=0)), TRUTH / 50)
