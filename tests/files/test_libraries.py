from contextlib import nullcontext

import numpy as np
import pandas as pd
import pytest
from text_tables import SHIFTS, cells, intensities, lines, pair, write

from sersplat import Library
from sersplat.errors import InputError

VALUES = intensities(3)
ONE = pair(VALUES[0])


def table(layout, names):
    return lines(cells(layout, names, SHIFTS, VALUES))


def test_a_table_keeps_its_replicates_and_amounts(tmp_path):
    labels = [["Substance", "Amount", "Unit"], ["glucose", 0.5, "mM"], [" Glucose", 1, "mM"], ["BLANK", "", ""]]
    rows = [[*front, *row] for front, row in zip(labels, [SHIFTS, *VALUES], strict=True)]
    library = Library.read(write(tmp_path / "a.csv", lines(rows)))
    assert (library.substances, library.labels.tolist()) == (["glucose"], [0, 0, -1])
    np.testing.assert_array_equal(library.metadata["amount"], [0.5, 1, np.nan])
    assert list(library.metadata) == ["amount", "unit"]


def test_a_folder_has_a_file_or_a_subfolder_for_each_substance(tmp_path):
    for name in ("acetone.txt", "blank.txt", "ethanol/1.txt", "ethanol/2.txt", "ethanol/day 2/1.txt"):
        write(tmp_path / name, ONE)
    write(tmp_path / "library.csv", table("columns", ["PS", "PE", "PP"]))
    write(tmp_path / "more.csv", table("rows", ["urea", "urea", "acetone"]).replace("Sample", "substance"))
    write(tmp_path / "toluene.csv", lines(cells("columns", ["fresh", "old", "A1"], SHIFTS + 7, VALUES)))
    write(tmp_path / "README.txt", "Measured on Monday.")
    library = Library.read(tmp_path)
    assert library.substances == ["acetone", "ethanol", "PS", "PE", "PP", "urea", "toluene"]
    assert np.bincount(library.labels + 1).tolist() == [1, 2, 3, 1, 1, 1, 2, 3]
    assert library.metadata["file"][2:5].tolist() == ["ethanol/1.txt", "ethanol/2.txt", "ethanol/day 2/1.txt"]
    assert [part.shifts[0] for part in library.parts] == [400, 407]


@pytest.mark.parametrize(
    ("text", "substances"),
    [
        (ONE, ["urea"]),
        (table("columns", ["rep 1", "rep 2", "rep 3"]), ["urea"]),
        (table("columns", ["urea_1", "urea_2", "urea_3"]), ["urea"]),
        (table("matrix", "abc"), ["urea"]),
        (table("rows", ["day 1", "day 1", "Day 2"]).replace("Sample", "Taken"), ["urea"]),
        (table("columns", ["PCB 28", "PCB 52", "PCB 101"]), ["PCB 28", "PCB 52", "PCB 101"]),
        (table("rows", ["urea", "thiourea", "urea"]), ["urea", "thiourea"]),
        (table("long", ["a", "b", "a"]).replace("sample", "substance"), ["a", "b"]),
    ],
    ids=range(8),
)
def test_a_single_file_names_its_substances_or_is_named_for_one(tmp_path, text, substances):
    assert Library.read(write(tmp_path / "urea.csv", text)).substances == substances


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("pesticides.csv", table("rows", ["thiram", "thiram", "paraquat"]).replace("Sample", "Wirkstoff")),
        ("library.csv", table("matrix", "abc")),
        ("references.txt", ONE),
    ],
    ids=range(3),
)
def test_substances_that_are_not_named_do_not_pass_for_replicates(tmp_path, name, text):
    with pytest.raises(InputError, match=f"{name}: .*`substance`"):
        Library.read(write(tmp_path / name, text))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("to be measured", "no table"),
        (table("rows", ["a", "", "b"]).replace("Sample", "substance"), "no substance name"),
        ("Amount: -1\n" + ONE, "negative"),
    ],
    ids=range(4),
)
def test_one_unusable_reference_is_an_error(tmp_path, text, cause):
    write(tmp_path / "acetone.txt", ONE)
    write(tmp_path / "urea.txt", text)
    with pytest.raises(InputError, match=f"urea.txt: .*{cause}"):
        Library.read(tmp_path)


def bands(*centres):
    """A spectrum with a band at each of these points."""
    shapes = 4000 * np.exp(-(((np.arange(60) - np.array(centres)[:, None]) / 2) ** 2))
    return np.round(shapes + np.random.default_rng(0).normal(100, 20, shapes.shape), 2)


@pytest.mark.parametrize("layout", ["columns", "rows", "long"])
@pytest.mark.parametrize(
    ("file", "names", "centres", "substances"),
    [
        ("sugars.csv", ["glucose", "fructose"], [24, 36], ["glucose", "fructose"]),
        ("2024/sugars.csv", ["glucose", "fructose"], [24, 36], ["glucose", "fructose"]),
        ("sugars.csv", ["glucose 1", "glucose 2", "fructose", "fructose.1"], [24, 24, 36, 36], ["glucose", "fructose"]),
        ("glucose.csv", ["glucose", "fructose"], [24, 36], ["glucose", "fructose"]),
        ("glucose.csv", ["rep 1", "rep 2", "blank"], [24, 24, 36], ["glucose"]),
        ("glucose.csv", ["glc 10 mM", "glc 50 mM"], [24, 24], ["glucose"]),
        ("glucose.csv", ["glucose Monday", "glucose Friday"], [24, 24], ["glucose"]),
        ("glucose.csv", ["G1", "G2"], [24, 36], ["glucose"]),
        ("amines.csv", ["dopamine", "adrenaline"], [24, 24], None),
        ("vitamins.csv", ["vitamin B1", "vitamin B2"], [24, 36], None),
    ],
)
def test_substances_in_one_file_of_a_folder_stay_apart(tmp_path, layout, file, names, centres, substances):
    write(tmp_path / file, lines(cells(layout, names, SHIFTS, bands(*centres))))
    if substances is None:
        with pytest.raises(InputError, match=f"{file}: .*call the file `library`"):
            Library.read(tmp_path)
    else:
        library = Library.read(tmp_path)
        assert (library.substances, len(library.blanks)) == (substances, names.count("blank"))


def test_a_workbook_may_have_a_sheet_for_each_substance(tmp_path):
    with pd.ExcelWriter(tmp_path / "sugars.xlsx") as book:
        for name, centre in {"glucose": 24, "fructose": 36}.items():
            frame = pd.DataFrame(bands(centre, centre).T, SHIFTS, ["rep 1", "rep 2"])
            frame.to_excel(book, sheet_name=name, index_label="shift")
    assert Library.read(tmp_path).substances == ["glucose", "fructose"]


@pytest.mark.parametrize(("centres", "refused"), [((24, 36), True), ((24, 24), False)])
def test_a_subfolder_of_different_substances_is_not_one(tmp_path, centres, refused):
    for name, row in zip(["glucose", "fructose"], bands(*centres), strict=True):
        write(tmp_path / f"sugars/{name}.txt", pair(row))
    with pytest.raises(InputError, match="sugars: a subfolder holds one") if refused else nullcontext():
        assert Library.read(tmp_path).substances == ["sugars"]


def test_the_measured_sugars_in_columns_are_four_substances(shared, tmp_path):
    whole = Library.read(shared / "data/sugars-bright/library.csv")
    write(tmp_path / "sugars.csv", lines(cells("columns", whole.substances, whole.spectra.shifts, whole.means)))
    assert Library.read(tmp_path).substances == whole.substances
