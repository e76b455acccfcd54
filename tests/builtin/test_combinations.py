"""The bundled plugins are interchangeable."""

import numpy as np
import pytest

import sersplat
from sersplat import Spectra, demo
from sersplat.plugin.registry import registry

LIBRARY, SAMPLES = demo.library(6), demo.samples(1, blanks=4)
TINY = {
    "evidence_net": {"steps": 2, "scenes": 16, "mixtures": 0.5},
    "evidence_resnet": {"steps": 2, "batch": 4, "points": 128, "mixtures": 0.5},
    "rs_mlp": {"steps": 2, "points": 64, "scenes": 16},
    "wgan_gp": {"steps": 1, "mixtures": 64, "batch": 4},
}


def bundled(kind):
    return [plugin for plugin in registry().of_kind(kind) if plugin.package == "sersplat"]


def names(plugins):
    return [plugin.entry.name for plugin in plugins]


NETWORKS = names(model for model in bundled("model") if model.load().slow)


def trained(*plugins):
    return sersplat.train(LIBRARY, [{"name": name, **TINY.get(name, {})} for name in plugins], cache=False)


def check(method, tmp_path):
    result = method.analyze(SAMPLES.spectra)
    assert ((result.probability >= 0) & (result.probability <= 1)).all()
    method.save(tmp_path / "m.sersplat")
    again = sersplat.Method.load(tmp_path / "m.sersplat").analyze(SAMPLES.spectra)
    np.testing.assert_array_equal(again.probability, result.probability)
    np.testing.assert_array_equal(again.present, result.present)


@pytest.mark.parametrize("decision", names(bundled("decision")))
@pytest.mark.parametrize("model", names(bundled("model")))
def test_every_model_with_every_decision_leaves_blanks_and_strangers_alone(model, decision, tmp_path):
    """The networks are all but untrained, so this holds whatever they say."""
    method = trained(model, decision)
    check(method, tmp_path)
    blanks = SAMPLES.spectra[~SAMPLES.amounts.any(axis=1)]
    assert not method.analyze(blanks).present.any()
    bands = sum(3000 / (1 + ((demo.SHIFTS - at) / 8) ** 2) for at in (700, 1130, 1730))
    result = method.analyze(Spectra(blanks.intensities + bands, demo.SHIFTS))
    assert result.flags["unknown"].all() and not result.present.any()


@pytest.mark.parametrize("simulator", names(bundled("simulator")))
@pytest.mark.parametrize("model", NETWORKS)
def test_every_network_learns_from_every_simulator(model, simulator, tmp_path, monkeypatch):
    plugin, drawn = registry().find(simulator).load(), []
    simulate = plugin.simulate
    monkeypatch.setattr(plugin, "simulate", lambda self, *a, **k: drawn.append(type(self)) or simulate(self, *a, **k))
    check(trained(simulator, model), tmp_path)
    assert plugin in drawn
