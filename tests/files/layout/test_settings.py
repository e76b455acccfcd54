"""Settings in notes and columns reach the metadata in one spelling, and survive a conversion."""

import numpy as np
import pandas as pd
import pytest
from text_tables import SHIFTS, intensities, lines, pair, read_text, write

import sersplat
from sersplat.errors import InputError
from sersplat.files.spectra_table import write_spectra

VALUES = intensities(2)
ONE = pair(VALUES[0], separator="\t")


def power(value, unit):
    return {"laser_power": value, "laser_power_unit": unit}


STATED = [
    ("Integration Time (usec)", "300000", {"exposure": 0.3}),
    ("Integration[ms]", "300", {"exposure": 0.3}),
    ("exposure_time", "0.3 s", {"exposure": 0.3}),
    ("Exposition", "10", {"exposure": 10}),
    ("accumulations", "4", {"accumulations": 4}),
    ("Number of Scans", "4", {"accumulations": 4}),
    ("Power (mW)", "25", power(25, "mW")),
    ("Laser power", "0.025 W", power(25, "mW")),
    ("laser_power_uW", "500", power(0.5, "mW")),
    ("Laser (mW)", "25", power(25, "mW")),
    ("Laser power (%)", "10", power(10, "%")),
    ("Power", "10%", power(10, "%")),
    ("Power", "5", power(5, "level")),
    ("laser_powerlevel", "20", power(20, "level")),
    ("Laser", "532nm_Edge", {"laser": 532}),
    ("Excitation", "HeNe 632.8", {"laser": 632.8}),
    ("Source wave length", "784.7", {"laser": 784.7}),
    *(("ND Filter", text, {"filter": 10}) for text in ("10%", "10 %", "10", "D1", "OD 1.0")),
    ("Filter (OD)", "0.3", {"filter": 50}),
    ("Filter", "---", {"filter": 100}),
    ("Filter", "Wheel  B", {"filter": "wheel b"}),
    *(("Objective", text, {"objective": "50x"}) for text in ("x50", "50X", "50 ×", "50")),
    *(("Objective", text, {"objective": "50x vis lwd"}) for text in ("x50_VIS_LWD", "VIS LWD 50x")),
    *(
        ("Grating", text, {"grating": "600 l/mm"})
        for text in ("600", "600 gr/mm", "600 (500nm)", "G1 600 g/mm BLZ=500nm")
    ),
    *(("Slit", text, {"slit": "100 µm"}) for text in ("100", "100um", "0.1 mm")),
    ("Hole", "100.02125", {"pinhole": "100 µm"}),
    ("Detector Gain", "High  Sensitivity", {"detector_gain": "high sensitivity"}),
    ("Instrument", "LabRAM HR Evol", {"instrument": "labram hr evol"}),
    ("X (mm)", "1.5", {"x": 1500}),
    ("Depth (nm)", "500", {"z": 0.5}),
]


def first(spectra):
    return {key: column[0] for key, column in spectra.metadata.items() if key not in ("file", "folder")}


def rows(**columns):
    return pd.DataFrame(VALUES, columns=SHIFTS).assign(sample=["a", "b"], **columns).to_csv(index=False)


@pytest.mark.parametrize(("label", "text", "metadata"), STATED)
def test_a_setting_reads_alike_as_a_note_and_as_a_column(tmp_path, label, text, metadata):
    assert first(read_text(tmp_path, f"#{label}=\t{text}\n{ONE}", "a.txt")) == metadata
    assert first(read_text(tmp_path, f"{ONE}{label}: {text}\n", "b.txt")) == metadata
    together = sersplat.read(tmp_path)
    assert first(together) == first(together[1]) == metadata
    assert first(read_text(tmp_path, rows(**{label: text}))) == metadata
    if metadata.keys().isdisjoint("xz"):
        assert (
            first(sersplat.Spectra.from_frame(pd.DataFrame(VALUES, columns=SHIFTS).assign(**{label: text}))) == metadata
        )


@pytest.mark.parametrize(
    ("notes", "metadata"),
    [
        ("Integration Time (usec): 20000 (USB4A1)\nSpectra Averaged: 5 (USB4A1)", {"exposure": 0.02}),
        ("integ_time,9000\ninteg_unit,ms\naverages,20\nwl,532nm", {"exposure": 9, "laser": 532}),
        ("Integration time: 250", {"exposure_setting": "250"}),
        ("#Acq. time (s)=10\n#AxisType[0]=Intens\n#AxisUnit[0]=Cnt/sec", {"exposure": 1}),
        ("Exposure (s): 10\nRaman shift\tIntensity (cps)", {"exposure": 1}),
        ("#Laser power=60", power(60, "level")),
        ("ENLIGHTEN Version,4\nLaser Power mW,\nLaser Power %,35", power(35, "%")),
        ("Laser Power %,35\nLaser Power mW,100", power(100, "mW")),
        ("Model,WP-785X\nSerial Number,WP-1", {"instrument": "wp-785x wp-1"}),
        ("#Detector Gain=Best\n#Binning=2", {"detector_gain": "best, binning 2"}),
        ("#Spike filter=Off\n#Binning=1\nTemperature,-15\nTime: 12:30\nExposure (s): 0", {}),
    ],
)
def test_notes_that_qualify_one_another(tmp_path, notes, metadata):
    assert first(read_text(tmp_path, f"{notes}\n{ONE}")) == metadata


@pytest.mark.parametrize("place", [0, 1])
def test_a_row_of_settings_above_columns_gives_each_its_own(tmp_path, place):
    header = ["Laser,785,nm\n", "shift,a,b\n"]
    header.insert(place + 1, "Exposure (ms),1000,250\nConcentration (mM),1,2\n")
    spectra = read_text(tmp_path, "".join(header) + lines(zip(SHIFTS, *VALUES, strict=True)))
    assert spectra.names == ["a", "b"]
    assert [spectra.metadata[key].tolist() for key in ("exposure", "amount", "laser")] == [[1, 0.25], [1, 2], [785] * 2]


def test_two_values_are_never_one_number_with_a_decimal_comma(tmp_path):
    for name in "ab":
        write(tmp_path / f"{name}.csv", "Exposure (ms),1000,250\n" + pair(VALUES[0]))
    assert first(sersplat.read(tmp_path)) == first(sersplat.read(tmp_path / "a.csv")) == {}


def test_a_power_keeps_each_rows_unit_and_prefers_milliwatts(tmp_path):
    mixed = read_text(tmp_path, rows(laser_power=["0.1 W", "10 %"])).metadata
    assert [mixed[key].tolist() for key in mixed] == [[100, 10], ["mW", "%"]]
    assert first(read_text(tmp_path, rows(laser_power=5))) == {"laser_power": 5}
    both = first(read_text(tmp_path, rows(**{"Power (%)": 10, "Power (mW)": 3})))
    assert both == {"Power (%)": "10", **power(3, "mW")}
    with pytest.raises(InputError, match="'Power' holds 'high'"):
        read_text(tmp_path, rows(Power="high"))


@pytest.mark.parametrize(("kind", "unit", "key", "scale"), [("Time", "min", "time", 60), ("Z", "µm", "z", 1)])
def test_labspec_says_what_a_series_runs_along(tmp_path, kind, unit, key, scale):
    notes = f"#AxisType[1]=Spectr\n#AxisUnit[1]=1/cm\n#AxisType[2]={kind}\n#AxisUnit[2]={unit}\n"
    spectra = read_text(tmp_path, notes + lines([["", *SHIFTS], [0, *VALUES[0]], [2.5, *VALUES[1]]], "\t"))
    assert spectra.metadata[key].tolist() == [0, 2.5 * scale]


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx", ".parquet", ".npz", ".jdx"])
def test_every_setting_survives_a_conversion(tmp_path, suffix):
    (tmp_path / "in").mkdir()
    notes = [f"#{label}={text}" for label, text, _ in STATED] + ["#Integration time=250"]
    for number, note in enumerate(notes):
        write(tmp_path / f"in/{number}.txt", f"{note}\n{ONE}")
    before = sersplat.read(tmp_path / "in")
    write_spectra(tmp_path / f"all{suffix}", [before])
    after = sersplat.read(tmp_path / f"all{suffix}")
    assert after.metadata.keys() == before.metadata.keys()
    for key, column in before.metadata.items():
        assert after.metadata[key].dtype == column.dtype, key
        np.testing.assert_array_equal(after.metadata[key].astype(str), column.astype(str), err_msg=key)
