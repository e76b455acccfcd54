"""Every bundled plugin passes the suite of its kind."""

import json

import instrument_files as made
import numpy as np
import pytest

import sersplat
from sersplat.files.spectra_table import write_spectra
from sersplat.plugin.registry import registry
from sersplat.testing import check_plugin

# `unsupported` reads nothing: it is there to name the export to use.
BUNDLED = [p.entry.name for p in registry().installed if p.package == "sersplat" and p.entry.name != "unsupported"]
BRIEFLY = {
    "evidence_net": {"steps": 2, "scenes": 16},
    "rs_mlp_amounts": {"steps": 2, "tuning_steps": 1},
    "evidence_resnet": {"steps": 2, "points": 256, "batch": 8, "widths": [8, 8]},
    "rs_mlp": {"steps": 2, "scenes": 16, "points": 128, "batch": 8},
    "wgan_gp": {"steps": 1, "mixtures": 64, "batch": 4, "channels": 8},
}
UNTAUGHT = dict.fromkeys(("evidence_net", "evidence_resnet", "rs_mlp"), ("finds_pure_substances",))
BYTES = {
    "wdf": {"a.wdf": made.wdf(made.counts(3))},
    "spc": {"a.spc": made.spc(made.counts(3))},
    "jcamp": {"a.jdx": made.jcamp(made.counts())},
    "spe": {"a.spe": made.lightfield(made.counts(2)), "b.spe": made.winspec(made.counts())},
    "xml": {"a.xml": made.labspec_xml(made.counts(4))},
    "matlab": {"a.mat": made.matlab(made.witec_map(made.counts(4)))},
    "hdf5": {"a.cha": made.hdf5({"raw": np.vstack([made.SHIFTS, made.counts()])})},
    "json": {"a.json": json.dumps({"shifts": made.SHIFTS.tolist(), "spectra": made.counts(2).tolist()}).encode()},
    "opus": {"a.0": made.opus(made.counts())},
    "omnic": {"a.spa": made.omnic(made.counts()), "a.spg": made.omnic(made.counts(2))},
}
TABLES = {"text": "a.csv", "excel": "a.xlsx", "numpy": "a.npz", "parquet": "a.parquet"}


@pytest.mark.parametrize("name", BUNDLED)
def test_conforms(name, tmp_path):
    for file, content in BYTES.get(name, {}).items():
        (tmp_path / file).write_bytes(content)
    if name in TABLES:
        write_spectra(tmp_path / TABLES[name], [sersplat.Spectra(made.counts(3), made.SHIFTS)])
    check_plugin(name, BRIEFLY.get(name), examples=list(tmp_path.iterdir()), skip=UNTAUGHT.get(name, ()))
