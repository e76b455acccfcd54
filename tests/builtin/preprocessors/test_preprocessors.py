import inspect

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pybaselines import Baseline

from sersplat import Spectra, kernels
from sersplat.errors import InputError, UsageError
from sersplat.kernels.steps import STEPS
from sersplat.plugin.registry import registry


def create(name, **options):
    return registry().find(name).create(options)


@pytest.fixture
def spectra():
    shifts = np.geomspace(400, 1800, 200)
    intensities = np.random.default_rng(0).gamma(2, 5, (4, 200)) + shifts / 10
    intensities[1, 50:55], intensities[2], intensities[3] = np.nan, np.nan, 3
    return Spectra(intensities, shifts, list("abcd"), {"time": [1, 2, 3, 4]})


@pytest.mark.parametrize("name", STEPS)
def test_a_plugin_does_what_its_step_does(spectra, name):
    plugin = create(name)
    changed = plugin.apply(spectra)
    intensities, shifts = kernels.run(spectra.intensities, spectra.shifts, [name])
    assert_array_equal(changed.intensities, intensities)
    assert_array_equal(changed.shifts, shifts)
    assert (changed.names, list(changed.metadata)) == (spectra.names, ["time"])
    assert all(field.description for field in plugin.Options.model_fields.values())


@pytest.mark.parametrize("name", [*STEPS, "pybaselines"])
def test_a_plugin_says_whether_it_loses_the_scale(spectra, name):
    plugin = create(name)
    once, twice = (plugin.apply(spectra.replace(intensities=k * spectra.intensities)).intensities for k in (1, 2))
    assert plugin.rescales != np.allclose(twice, 2 * once, equal_nan=True)


@pytest.mark.parametrize("name", ["modpoly", "asls", "arpls", "airpls"])
def test_options_have_the_names_and_defaults_of_pybaselines(name):
    theirs = inspect.signature(getattr(Baseline, name)).parameters
    ours = dict(create(name).options)
    assert ours == {option: theirs[option].default for option in ours}


@pytest.mark.parametrize(("method", "options"), [("snip", {"max_half_window": 9}), ("imodpoly", {"poly_order": 3})])
def test_the_adapter_runs_a_method_on_the_unmasked_points(spectra, method, options):
    changed = create("pybaselines", method=method, **options).apply(spectra)
    assert_array_equal(changed.mask, spectra.mask)
    assert not changed.intensities[3].any()
    for row in (0, 1):
        known = ~spectra.mask[row]
        values = spectra.intensities[row, known]
        baseline = getattr(Baseline(spectra.shifts[known]), method)(values, **options)[0]
        assert_allclose(changed.intensities[row, known], values - baseline)


def test_the_adapter_masks_a_spectrum_with_too_few_points_and_goes_on(spectra):
    spectra.intensities[1, 2:] = np.nan
    changed = create("pybaselines").apply(spectra)
    assert changed.mask[1].all() and not changed.mask[0].any()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "snipp"}, "try snip"),
        ({"method": "collab_pls"}, "no method 'collab_pls' for one spectrum"),
        ({"method": "_setup_whittaker"}, "no method"),
        ({"method": "snip", "lam": 1}, "'lam'.*max_half_window"),
        ({"window": 1}, "'window'.*lam"),
    ],
)
def test_the_adapter_names_a_bad_method_or_option(options, message):
    with pytest.raises(UsageError, match=message):
        create("pybaselines", **options)


def test_the_adapter_names_the_spectrum_that_a_method_fails_on(spectra):
    with pytest.raises(InputError, match=r"asls fails on the spectrum 'a'.*between 0 and 1"):
        create("pybaselines", method="asls", p=2).apply(spectra)
