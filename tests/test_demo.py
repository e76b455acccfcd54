import numpy as np
import pytest

from sersplat import demo


def test_each_reference_has_its_highest_band_where_the_paper_puts_it_and_at_its_strength():
    library = demo.library(50, noise=0, strengths=(5, 2, 1))
    bands = library.means - library.blanks.intensities.mean(axis=0)
    assert demo.SHIFTS[bands.argmax(axis=1)] == pytest.approx([1646, 1380, 1420], abs=2)
    # Neighbouring bands add to the highest, and the background varies from spot to spot.
    assert bands.max(axis=1) / demo.COUNTS == pytest.approx([5, 2, 1], rel=0.2)


def test_noise_and_spot_variation_are_as_asked():
    clean, noisy = (demo.library(400, noise=noise, spot_variation=0.08).replicates(0) for noise in (0, 0.02))
    highest = np.ptp(clean.intensities[:, demo.SHIFTS > 1600], axis=1)
    assert ((noisy.intensities - clean.intensities) / highest[:, None]).std() == pytest.approx(0.02, rel=0.05)
    # Each band's own variation, half as large, adds 12 %.
    assert highest.std() / highest.mean() == pytest.approx(0.08, rel=0.2)


def test_samples_hold_every_class_and_are_seeded_and_their_names_say_nothing():
    samples = demo.samples(4, seed=1, blanks=2)
    sets, counts = np.unique(samples.amounts > 0, axis=0, return_counts=True)
    assert len(sets) == 8 and list(counts) == [2] + [4] * 7
    again, other = demo.samples(4, seed=1, blanks=2), demo.samples(4, seed=2, blanks=2)
    assert np.array_equal(samples.spectra.intensities, again.spectra.intensities)
    assert samples.spectra.names == other.spectra.names and not np.array_equal(samples.amounts, other.amounts)
