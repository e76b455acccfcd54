"""The exports of instruments and programs, as small files of the same form."""

import numpy as np
import pandas as pd
import pytest
from text_tables import SHIFTS, cells, intensities, lines, pair, read_text, write

import sersplat
from sersplat.errors import InputError
from sersplat.files.reading import Source
from sersplat.files.spectra_table import write_spectra

VALUES = intensities(3)
ONE = VALUES[0]
NM = np.round(1e7 / (1e7 / 785 - SHIFTS), 6)
PIXELS = range(len(SHIFTS))
TABBED = pair(ONE, separator="\t")


def columns(*each, separator=","):
    return lines(zip(*each, strict=True), separator)


def fixed(values):
    return [f"{value:.2f}" for value in values]


SINGLE = {
    "bare": (pair(ONE), {}),
    "no last line break": (pair(ONE).strip(), {}),
    "intensity first": (columns(ONE, SHIFTS), {}),
    "x and y": ("X,Y\n" + pair(ONE), {}),
    "rows in any order": ("Raman shift,counts\n" + pair(ONE[ONE.argsort()], SHIFTS[ONE.argsort()]), {}),
    "shifts headed as wavelengths": ("Wavelength (cm-1),counts\n" + pair(ONE), {}),
    "numpy.savetxt": ("# Raman shift, intensity\n" + pair(ONE, separator=" "), {}),
    "aligned with spaces": (
        "  Raman Shift (cm-1)    Intensity (a.u.)\n" + columns([""] * 60, SHIFTS, ONE, separator="   "),
        {},
    ),
    "count of points first": ("60 1\n" + pair(ONE, separator=" "), {}),
    "total below": ("shift,intensity\n" + pair(ONE) + "Total,123456\n", {}),
    "remarks": ("shift,intensity,remark\n" + columns(SHIFTS, ONE, [""] * 30 + ["C-H"] + [""] * 29), {}),
    "errors and a baseline": ("shift,intensity,SD,baseline\n" + columns(SHIFTS, ONE, VALUES[1], VALUES[2]), {}),
    "in column B": (",Title,\n,shift,counts\n" + columns([""] * 60, SHIFTS, ONE), {}),
    "pixel numbers first": (columns(PIXELS, SHIFTS, ONE), {}),
    "commas for both": ("Shift,Intensity\n" + columns(fixed(SHIFTS), fixed(ONE)).replace(".", ","), {}),
    "Renishaw": ("#Wave\t\t#Intensity\n" + pair(ONE[::-1], SHIFTS[::-1], "\t"), {}),
    "RRUFF": ("##NAMES=Calcite\n##LOCALITY=Iceland, 64, 21\n" + pair(ONE, separator=", ") + "##END=\n\n", {}),
    "Horiba": (
        "#Acq. time (s)=\t10\n#Accumulations=\t5\n#Laser (nm)=\t785 \n#X (µm)=\t-12.5\n#AxisUnit[1]=1/cm\n" + TABBED,
        {"exposure": 10, "accumulations": 5, "laser": 785, "x": -12.5},
    ),
    "Horiba in nm": (
        "#Laser=\t785 nm\n#AxisType[0]=Intens\n#AxisUnit[0]=Cnt\n#AxisType[1]=Spectr\n#AxisUnit[1]=nm\n"
        + pair(ONE, NM, "\t"),
        {"laser": 785},
    ),
    "Wasatch": (
        "ENLIGHTEN Version,4.1\nIntegration Time,250\nLaser Power mW,100.0\nLaser Power %,35\nLaser Wavelength,785\n\n"
        "Pixel,Wavelength,Wavenumber,Processed,Raw,Dark\n" + columns(PIXELS, NM, SHIFTS, ONE, VALUES[1], VALUES[2]),
        {"exposure": 0.25, "laser_power": 100, "laser_power_unit": "mW", "laser": 785},
    ),
    "B&W Tek": (
        "intigration times(ms);3000\naverage number;7\ntime_multiply;2\nlaser_wavelength;532,02\n"
        "Pixel;Wavelength;Wavenumber;Raman Shift;Dark;Raw data #1;Dark Subtracted #1;%TR #1;\n0;   ;   ;   ;1;2;3;0;\n"
        + columns(PIXELS, NM, 1e7 / NM, SHIFTS, *VALUES[::-1], [0] * 60, [""] * 60, separator=";").replace(".", ","),
        {"exposure": 6, "laser": 532.02},
    ),
    "B&W Tek with commas for both": (
        "coefs_a0,769,44\nPixel,Wavenumber,Raman Shift,Dark Subtracted #1,\n"
        + columns(PIXELS, fixed(1e7 / NM), fixed(SHIFTS), fixed(ONE), [""] * 60).replace(".", ","),
        {},
    ),
    "OceanView": (
        "Data from a.txt Node\n\nDate: Mon Jan 04 10:00:00 CET 2021\nIntegration Time (sec): 1.500000E0\n"
        "XAxis mode: Raman Shifts\nNumber of Pixels in Spectrum: 60\n>>>>>Begin Spectral Data<<<<<\n" + TABBED,
        {"exposure": 1.5},
    ),
    "Avantes": (
        "Integration time [ms]: 500,000\nAveraging Nr. [scans]: 1\nExcitation wavelength [nm]: 785\n"
        "Wave   ;Sample   ;Dark     ;Reference;Scope\n[nm]   ;[counts] ;[counts] ;[counts] \n\n"
        + columns(NM, VALUES[1], VALUES[2], [0] * 60, ONE, separator=";").replace(".", ","),
        {"exposure": 0.5, "laser": 785},
    ),
    "Andor": (
        "Exposure Time (secs):         0.5\nNumber of Accumulations:      4\nHorizontal binning:   1\n\n\n"
        + columns(SHIFTS, ONE, [""] * 60, separator="\t"),
        {"exposure": 0.5, "accumulations": 4},
    ),
    "JASCO": (
        "TITLE\ta\nXUNITS\t1/CM\nFIRSTX\t400\nNPOINTS\t60\nXYDATA\n"
        + TABBED
        + "\n##### Extended Information\n[Comments]\nSlit\t100\nExposure\t10 sec\n",
        {"slit": "100 µm", "exposure": 10},
    ),
    "WITec": (
        "//Exported ASCII-File\n[Header]\nXAxisUnit = rel. 1/cm\nPositionX = 1.5\n\n[Data]\nX-Axis,Spec.Data 1\n"
        "rel. 1/cm,CCD cts\n" + pair(ONE),
        {"x": 1.5},
    ),
    "LightField": (
        "ROI,Frame,Row,Column,Wavenumber,Intensity\n" + columns([1] * 60, [1] * 60, [0] * 60, PIXELS, SHIFTS, ONE),
        None,
    ),
    "LightNovo": (
        "LaserWavelength_nm\t785\nExposure_ms\t111\nLaserPower_mW\t11\nRepetitionCount\t5\nTags\t\n" + TABBED,
        {"laser": 785, "exposure": 0.111, "laser_power": 11, "laser_power_unit": "mW", "accumulations": 5},
    ),
    "raw, background and processed": (
        "Pixels,Wavelength,Wavenumbers,Raman_Shift,Raw_Data,Background_Data,Processed_Data\n"
        + columns(PIXELS, NM, 1e7 / NM, SHIFTS, *VALUES[::-1]),
        {},
    ),
    "padded with zeros": ("0,0\n" * 3 + pair(ONE) + "0,0\n" * 9, {}),
    "descending to a zero": (pair(ONE[::-1], SHIFTS[::-1]) + "0,0\n", {}),
    "dashes for units": ("shift,counts\n-,-\n" + pair(ONE), {}),
    "a note for a header": ("Sample,river water\n" + pair(ONE), {}),
    "PerkinElmer": ("Created as New Dataset,Sample 1 By Analyst\ncm-1,INT\n" + pair(ONE), {}),
    "pandas": (pd.DataFrame(np.c_[SHIFTS, ONE]).to_csv(index=False), {}),
    "pandas with its index": (pd.DataFrame(np.c_[SHIFTS, ONE]).to_csv(), {}),
    "R": ('"","x","y"\n' + columns([f'"{n + 1}"' for n in PIXELS], SHIFTS, ONE), {}),
    "R's write.table": ('"shift" "counts"\n' + columns([f'"{n + 1}"' for n in PIXELS], SHIFTS, ONE, separator=" "), {}),
    "Markdown": ("| shift | counts |\n|---|---|\n" + columns([""] * 60, SHIFTS, ONE, [""] * 60, separator="|"), {}),
    "two rows": (lines([SHIFTS, ONE]), {}),
    "two labelled rows": (lines([["Raman shift", *SHIFTS], ["Intensity", *ONE]]), {}),
    "notes of amounts": (
        "Concentration: 10 µM\nDilution: 5\n" + pair(ONE),
        {"amount": 10, "unit": "µM", "dilution": 5},
    ),
}


@pytest.mark.parametrize("form", SINGLE)
def test_one_spectrum_reads_alike_in_every_form_alone_and_in_a_folder(tmp_path, form):
    text, metadata = SINGLE[form]
    alone = read_text(tmp_path, text, "a.txt")
    write(tmp_path / "b.txt", text)
    for spectra in (alone, sersplat.read(tmp_path)[0]):
        assert spectra.names == ["a"]
        np.testing.assert_allclose(spectra.shifts, SHIFTS, atol=1e-3)
        np.testing.assert_array_equal(spectra.intensities, [ONE])
        found = {key: column[0] for key, column in spectra.metadata.items() if key not in ("file", "folder")}
        assert metadata is None or found == metadata


FRAME = pd.DataFrame(VALUES, index=["a", "b", "c"], columns=SHIFTS)
ROWS = lines(cells("rows", "abc", SHIFTS, VALUES))
STACKED = [np.tile(SHIFTS, 3), VALUES.ravel()]
ABC, NUMBERED = ["a", "b", "c"], ["spectra#1", "spectra#2", "spectra#3"]
SEVERAL = {
    "bare columns": (columns(SHIFTS, *VALUES), NUMBERED, {}),
    "bare rows": (lines([SHIFTS, *VALUES]), NUMBERED, {}),
    "bare pairs": (columns(SHIFTS, VALUES[0], SHIFTS, VALUES[1], SHIFTS, VALUES[2]), NUMBERED, {}),
    "columns named by numbers": ("shift,0.1,1,10\n" + columns(SHIFTS, *VALUES), ["0.1", "1", "10"], {}),
    "columns under a zero": ("0,5,10,15\n" + columns(SHIFTS, *VALUES), ["5", "10", "15"], {}),
    "rows beside a zero": (lines([[0, *SHIFTS], *np.c_[[5, 10, 15], VALUES]]), NUMBERED, {"position": [5, 10, 15]}),
    "columns named as positions": ("shift,x,y,z\n" + columns(SHIFTS, *VALUES), ["x", "y", "z"], {}),
    "one below another": (columns(*STACKED), NUMBERED, {}),
    "Renishaw series": (
        "#Time\t\t#Wave\t\t#Intensity\n" + columns(np.repeat([0, 2.5, 5], 60), *STACKED, separator="\t"),
        NUMBERED,
        {"time": [0, 2.5, 5]},
    ),
    "long with a replicate": (
        "shift,intensity,replicate\n" + columns(*STACKED, np.repeat([1, 2, 3], 60)),
        NUMBERED,
        {"replicate": ["1", "2", "3"]},
    ),
    "Origin": (
        "Shift,Intensity,Intensity,Intensity\ncm-1,a.u.,a.u.,a.u.\n,a,b,c\n" + columns(SHIFTS, *VALUES),
        ABC,
        {},
    ),
    "names above pairs": (
        "a,,b,,c,\n" + "shift,counts," * 3 + "\n" + columns(*(c for row in VALUES for c in (SHIFTS, row))),
        ABC,
        {},
    ),
    "WITec table": (
        "X-Axis\ta\tb\tc\nrel. 1/cm\tCCD cts\tCCD cts\tCCD cts\n" + columns(SHIFTS, *VALUES, separator="\t"),
        ABC,
        {},
    ),
    "pandas": (FRAME.to_csv(), ABC, {}),
    "pandas turned": (FRAME.T.to_csv(), ABC, {}),
    "pandas with its index": (FRAME.rename_axis("sample").reset_index().to_csv(), ABC, {}),
    "pandas without names": (FRAME.reset_index(drop=True).to_csv(), NUMBERED, {}),
    "pandas in German": (FRAME.rename(columns=str).to_csv(sep=";", decimal=","), ABC, {}),
    "names last": (FRAME.assign(Sample=ABC).to_csv(index=False), ABC, {}),
    "classes last": (FRAME.assign(kind=list("ppq")).to_csv(index=False), NUMBERED, {"kind": list("ppq")}),
    "R": (
        lines([[f'"X{s}"' for s in SHIFTS], *([f'"{n}"', *row] for n, row in zip(ABC, VALUES, strict=True))], " "),
        ABC,
        {},
    ),
    "units in the header": (FRAME.rename(columns="{} cm-1".format).to_csv(), ABC, {}),
    "a row of totals": (ROWS + lines([["Total", *VALUES.sum(axis=0)]]), ABC, {}),
    "empty last columns": ("shift,a,b,c,,\n" + columns(SHIFTS, *VALUES, ["NA"] * 60, [""] * 60), ABC, {}),
    "totals with the header": (ROWS + lines([["Total", *(VALUES.sum(axis=0) + SHIFTS)]]), ABC, {}),
    "a row of units": (ROWS.replace("\n", "\n" + ",a.u." * 60 + "\n", 1), ABC, {}),
    "a repeated header": (ROWS.replace("\nc,", "\n" + ROWS.partition("\n")[0] + "\nc,"), ABC, {}),
    "a row for each axis": (
        lines([["Pixel", *PIXELS], ["Wavelength", *NM]]) + ROWS.replace("Sample", "Wavenumber"),
        ABC,
        {},
    ),
    "metadata": (
        FRAME.assign(**{"Exposure (ms)": 500, "X [µm]": [1, 2, 3], "lot": "007", "Conc. (mM)": 2}).to_csv(
            index_label="SAMPLE"
        ),
        ABC,
        {"exposure": [0.5] * 3, "x": [1, 2, 3], "lot": ["007"] * 3, "amount": [2] * 3, "unit": ["mM"] * 3},
    ),
}


@pytest.mark.parametrize("form", SEVERAL)
def test_several_spectra_read_alike_in_every_form(tmp_path, form):
    text, names, metadata = SEVERAL[form]
    spectra = read_text(tmp_path, text)
    np.testing.assert_array_equal(spectra.shifts, SHIFTS)
    np.testing.assert_array_equal(spectra.intensities, VALUES)
    assert spectra.names == names
    assert {key: column.tolist() for key, column in spectra.metadata.items()} == metadata


PEAKS = "620.9,16\n795.8,10\n1001.4,100\n1031.8,27\n1155.3,13\n1450.5,8\n1583.1,12\n1602.3,28\n"
WIDE_NM = np.linspace(800, 1000, 1024)
REFUSED = {
    "empty": ("", "is empty"),
    "binary": ("\0\1\2" * 50, "is not text"),
    "only a header": ("Raman shift,intensity\n", "header but no"),
    "only a header of shifts": (ROWS.partition("\n")[0], "header but no"),
    "one column": (lines(ONE[:, None]), "one column"),
    "no axis": (lines(VALUES), "no row or column"),
    "pixels": (columns(PIXELS, ONE), "counts pixels"),
    "labelled pixels": ("Pixel,counts\n" + columns(range(100, 160), ONE), "counts pixels"),
    "pixels in a header": (FRAME.set_axis(PIXELS, axis=1).to_csv(index_label="sample"), "counts pixels"),
    "nanometres": ("Wavelength (nm),counts\n" + pair(ONE, NM), "--laser"),
    "nanometres in a note": ("XAxis mode: Wavelengths\n>>>>>Begin<<<<<\n" + pair(ONE, NM), "--laser"),
    "bare nanometres": (pair(intensities(1, 1024)[0], WIDE_NM), "looks like wavelengths"),
    "absolute wavenumbers": ("Wavenumber,counts\n" + pair(ONE, 1e7 / NM), "absolute"),
    "peaks": (PEAKS, "list of peaks"),
    "peaks with widths": ("shift,height,FWHM\n500,3,8\n600,4,9\n700,2,8\n", "list of peaks"),
    "a word among numbers": (pair([*ONE[:30], "12O.5", *ONE[31:]]), 'line 31 has "12O.5" in column 2'),
    "words amid rows": (
        pair(ONE[:30], SHIFTS[:30]) + "second part\n" + pair(ONE[30:], SHIFTS[30:]),
        "line 31 has words",
    ),
    "a word in the first row": ("shift,counts\nabout 398,5\n" + pair(ONE), "first row"),
    "a misspelled name": (lines(cells("long", "abc", SHIFTS, VALUES)).replace("\na,", "\nA,", 1), "'A' has one row"),
    "a short row": (ROWS[:-40] + "\n", "line 4 has only"),
    "a comma in a name": (ROWS.replace("\nb,", "\n1,2-diol,"), "line 3"),
    "another header": (ROWS + lines(cells("rows", "abc", SHIFTS + 1, VALUES)), "second header"),
    "commas for both": (columns(fixed(SHIFTS), fixed(ONE)).replace(".", ","), "both separators and decimal"),
    "decimals or thousands": (columns(range(400, 460), ["1,234"] * 60, separator="\t"), "decimals or thousands"),
    "points or thousands": (columns(range(400, 460), ["1.234", "987"] * 30, separator="\t"), "decimals or thousands"),
    "two decimal marks": (
        lines([["sample", "amount", *(f"1.{n},5" for n in range(100, 160))], ["a", "0.5", *["2.776"] * 60]], ";"),
        "groups thousands with a point",
    ),
    "either way": (lines([["", *SHIFTS], *np.c_[SHIFTS, intensities(60)]]), "text.spectra"),
    "an exposure in words": (FRAME.assign(exposure="long").to_csv(), "'exposure' holds 'long'"),
    "JCAMP-DX": (
        "##TITLE=a\n##JCAMP-DX=4.24\n##XYDATA=(X++(Y..Y))\n" + columns(SHIFTS, *VALUES, separator=" "),
        "JCAMP-DX format.*##END is missing",
    ),
    "too many points": (lines((n / 100, 1) for n in range(10_000, 220_000)), "200,000 points"),
}


@pytest.mark.parametrize("form", REFUSED)
def test_what_cannot_be_read_is_refused_with_its_cause(tmp_path, form):
    text, cause = REFUSED[form]
    with pytest.raises(InputError, match=f"spectra.txt: .*{cause}"):
        read_text(tmp_path, text)


@pytest.mark.parametrize(
    ("form", "option", "first"),
    [
        ("decimals or thousands", {"decimal": "comma"}, 1.234),
        ("decimals or thousands", {"decimal": "point"}, 1234),
        ("pixels", {"unit": "cm-1"}, ONE[0]),
        ("either way", {"spectra": "rows"}, intensities(60)[0, 0]),
        ("either way", {"spectra": "columns"}, intensities(60)[0, 0]),
    ],
)
def test_an_option_settles_what_a_file_leaves_open(tmp_path, form, option, first):
    (spectra,) = Source(write(tmp_path / "a.txt", REFUSED[form][0]), options={"text": option})
    assert spectra.intensities[0, 0] == first


@pytest.mark.parametrize(("separator", "style"), [(",", '"{:,.2f}"'), ("\t", "{:,.2f}"), (";", "{:_.2f}")])
def test_thousands_are_grouped_in_any_usual_way(tmp_path, separator, style):
    text = columns(SHIFTS, map(style.format, ONE), separator=separator)
    for group in ["\xa0", " ", "."] if separator == ";" else [","]:
        spelled = text.replace(".", ",").replace("_", group) if separator == ";" else text
        np.testing.assert_array_equal(read_text(tmp_path, spelled).intensities, [ONE])


def test_repeated_shifts_and_overlapping_windows_stay_one_spectrum(tmp_path):
    assert np.array_equal(read_text(tmp_path, pair(np.repeat(ONE, 2), np.repeat(SHIFTS, 2))).intensities, [ONE])
    overlapping = np.r_[0:35, 30:60]
    assert np.array_equal(read_text(tmp_path, pair(ONE[overlapping], SHIFTS[overlapping])).intensities, [ONE])


def test_metrohm_gives_the_ends_of_its_axis(tmp_path):
    values = intensities(1, 1901)[0]
    text = f'"Name","a"\n"Firstwavenumber","400"\n"LastWavenumber","2300"\n"Intensities","{",".join(fixed(values))}"\n'
    spectra = read_text(tmp_path, text, "a.csv")
    np.testing.assert_array_equal(np.vstack([spectra.shifts, spectra.intensities]), [range(400, 2301), values])
    with pytest.raises(InputError, match="intensities for 400 to 2300"):
        read_text(tmp_path, text[:-500], "a.csv")


def test_pairs_keep_their_own_axes_and_lengths(tmp_path):
    text = "shift,a,shift,b\n" + columns(SHIFTS, ONE, [*(SHIFTS[:50] + 1), *[""] * 10], [*ONE[:50], *[""] * 10])
    first, second = Source(write(tmp_path / "a.csv", text))
    assert (first.names, second.names) == (["a"], ["b"])
    np.testing.assert_array_equal(second.shifts, SHIFTS[:50] + 1)


def test_a_map_on_a_full_grid_has_its_shape(tmp_path):
    assert read_text(tmp_path, lines(cells("matrix", "abcdef", SHIFTS, intensities(6)))).shape == (3, 2)
    assert read_text(tmp_path, lines(cells("matrix", "abcde", SHIFTS, intensities(5)))).shape == (5,)


@pytest.mark.parametrize(
    "name", ["µM", "5 µg/L", "é", "crème brûlée", "25 °C", "Müller", "niño", "Å", "±5 %", "ø", "à"]
)
def test_windows_text_keeps_its_letters(tmp_path, name):
    assert read_text(tmp_path, ROWS.replace("\na,", f"\n{name},"), encoding="cp1252").names[0] == name


@pytest.mark.parametrize("suffix", [".csv", ".tsv"])
def test_a_converted_table_reads_back_the_same(tmp_path, suffix):
    names = ["=1+1", "-5", "'@a", "two\nlines", "007", "水", "# x", "sample", "NA"]
    metadata = {"x": np.arange(9.0), "exposure": 1.125, "note": "+a;b", "file": "a.txt"}
    written = sersplat.Spectra(intensities(9) / 7, SHIFTS - 450, names, metadata, mask=intensities(9) < 0)
    write_spectra(tmp_path / f"all{suffix}", [written])
    pd.testing.assert_frame_equal(sersplat.read(tmp_path / f"all{suffix}").to_frame(), written.to_frame())
