import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d

import sersplat
from sersplat import Library


@pytest.mark.parametrize(("folder", "left_out"), [("nanoplastics", "PMMA"), ("catecholamines", "dopamine")])
def test_a_substance_that_is_left_out_comes_back(shared, folder, left_out):
    whole = Library.read(shared / "data" / folder / "library.csv")
    references, own = whole.spectra, np.array(whole.spectra.names) == left_out
    found = sersplat.discover(shared / "data" / folder / "samples.csv", Library(references[~own]))
    axis = found.components[0].spectrum.shifts[20:-20]
    pair = references[own].on(axis).intensities.mean(axis=0), found.components[0].spectrum.on(axis).intensities[0]
    assert np.corrcoef([gaussian_filter1d(v, 2) - gaussian_filter1d(v, 20) for v in pair])[0, 1] > 0.95


def test_the_emulsion_resolves_into_its_four_phases(shared):
    assert len(sersplat.discover(shared / "data/map-emulsion/samples.csv").components) == 4


def test_references_on_other_substrates_do_no_worse_for_learning(shared):
    data = shared / "data/sers-substrates"
    samples, library = sersplat.read(data / "samples.csv"), Library.read(data / "library.csv")
    learnt, frozen = sersplat.analyze(samples, library), sersplat.train(library).analyze(samples)
    assert learnt.method.learnt.components
    assert (
        sersplat.evaluate(learnt, data / "truth.csv").accuracy >= sersplat.evaluate(frozen, data / "truth.csv").accuracy
    )


def test_the_forms_of_a_substance_on_a_sers_substrate_are_one_component(shared):
    assert len(sersplat.discover(shared / "data/pesticides-spinach/samples.csv").components) in (5, 6)
