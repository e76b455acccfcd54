"""Every file of `formats/` and `field/` gives the values in its folder's expected.csv."""

import csv

import numpy as np
import pytest

import sersplat

pytestmark = pytest.mark.filterwarnings("ignore::sersplat.errors.SersplatWarning")

# The files that expected.csv allows to be refused, and that are: what the message must say, and the way through.
REFUSED = {
    "raman_marked_absorbance.spc": ("absorbance.*--set spc.raman=true", {"spc": {"raman": True}}),
    "labspec_like.xml": ("LabSpec XML without a spectral axis: export", None),
}


def measured(spectra):
    first = spectra.intensities[0]
    return {
        "n_spectra": len(spectra),
        "n_points": len(spectra.shifts),
        "axis_min": spectra.shifts[0],
        "axis_max": spectra.shifts[-1],
        "first_sum": np.nansum(first, dtype=float),
        "top_band": spectra.shifts[np.nanargmax(first)],
        "exposure": spectra.metadata.get("exposure", [None])[0],
    }


@pytest.mark.parametrize(("folder", "least"), [("formats", 22), ("field", 33)])
def test_each_file_gives_its_known_values(shared, folder, least):
    with (shared / folder / "expected.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) >= least
    found, expected = {}, {}
    for row in rows:
        path, options = shared / folder / row["file"], None
        if row["file"] in REFUSED:
            assert row["must"] == "read or refuse"
            message, options = REFUSED[row["file"]]
            with pytest.raises(sersplat.SersplatError, match=message):
                sersplat.read(path)
            if options is None:
                continue
        for key, value in measured(sersplat.read(path, options=options)).items():
            if row.get(key):
                # The table is rounded, and a top band must be the right point of its axis.
                slack = 0.5 if key == "top_band" else 0.6 * 10.0 ** -max(len(row[key].partition(".")[2]), 3)
                found[row["file"], key] = value
                expected[row["file"], key] = pytest.approx(float(row[key]), rel=1e-6, abs=slack)
    assert found == expected
