import numpy as np
import pandas as pd
import pytest
from synthetic import SHIFTS, changed, library, mixed, pure

import sersplat
from sersplat import Library, Result, Spectra, demo
from sersplat.data.result import COLUMNS
from sersplat.errors import InputError, UsageError


@pytest.fixture(scope="module")
def result():
    samples = mixed([[1, 0.5], [0, 0], [0, 2]], x=[1.5, 2, 3], amount=[7, 8, 9])
    samples = changed(samples, samples.intensities + np.outer([0, 0, 1], pure(9))).replace(names=["=1+1", "007", "<b>"])
    return sersplat.analyze(samples, library(3, amount=1.0, unit="µM"))


def test_the_table_has_a_row_for_each_find_and_keeps_empty_samples(result):
    table = result.to_frame()
    notes = ["leftover_bands", "confused_with", "resembles", "shift", "broadening", "quantifier"]
    assert list(table) == [*COLUMNS, *notes, "x", "sample_amount"]
    assert table[["sample", "substance", "present", "unit", "flags"]].to_numpy().tolist() == [
        ["=1+1", "s0", True, "µM", ""],
        ["=1+1", "s1", True, "µM", ""],
        ["007", "", False, "", "no_signal"],
        ["<b>", "s1", True, "µM", "above_range;extrapolated;unknown"],
    ]
    assert len(result.to_frame(all=True)) == 9


@pytest.mark.parametrize("suffix", ["csv", "json", "parquet", "xlsx"])
@pytest.mark.parametrize("all", [True, False])
def test_a_saved_result_reads_back(result, tmp_path, suffix, all):
    result.save(tmp_path / f"r.{suffix}", all=all)
    back = Result.read(tmp_path / f"r.{suffix}").to_frame(all)
    pd.testing.assert_frame_equal(back, result.to_frame(all), check_dtype=False, rtol=1e-5)


@pytest.mark.parametrize("suffix", ["csv", "json", "parquet", "xlsx"])
def test_an_interval_without_an_upper_end_is_saved_as_such(result, tmp_path, suffix):
    open_ended = Result(**vars(result) | {"amount_high": np.full((3, 3), np.inf)})
    open_ended.save(tmp_path / f"r.{suffix}", all=True)
    assert np.isposinf(Result.read(tmp_path / f"r.{suffix}").amount_high).all()


def test_another_table_is_no_result(tmp_path):
    (tmp_path / "t.csv").write_text("sample,a\nx,1\n")
    with pytest.raises(InputError, match="no column 'substance'"):
        Result.read(tmp_path / "t.csv")


def test_a_map_comes_back_as_an_image():
    amounts = np.arange(6).reshape(2, 3, 1) / 5
    result = sersplat.analyze(Spectra(amounts * pure(0), SHIFTS), library(amount=1.0))
    np.testing.assert_allclose(result.image("s0", "amount")[:, 1:], amounts[:, 1:, 0], atol=0.01)
    with pytest.raises(UsageError, match="no substance 'x'"):
        result.image("x")


def test_a_spectrum_without_signal_gives_no_figure_that_could_be_taken_for_a_measurement():
    table = sersplat.analyze(Spectra(np.zeros(len(SHIFTS)), SHIFTS), library(amount=1.0)).to_frame(all=True)
    assert set(table["flags"]) == {"no_signal"}
    assert table[["amount", "amount_high", "detection_limit"]].isna().all(axis=None)


def test_frames_serve_as_samples_and_as_a_library():
    references = library().parts[0].to_frame().rename(columns={"sample": "substance"})
    assert sersplat.analyze(mixed([[0, 1]]).to_frame(), references).present.tolist() == [[False, True, False, False]]
    with pytest.raises(InputError, match=r"sersplat\.Spectra\(intensities, shifts\)"):
        sersplat.analyze(np.ones((2, 9)), Library(*library().parts))


@pytest.mark.parametrize(
    "resaved",
    [
        lambda header, rows: [header.title().replace("_", " "), *rows],
        lambda header, rows: ["My results", "", header, "  ", *rows, "," * header.count(",")],
        lambda header, rows: [line.replace(",", ", ") for line in (header, *rows)],
        lambda header, rows: [line.replace(",", ";").replace(".", ",") for line in (header, *rows)],
    ],
)
def test_a_result_that_was_saved_again_reads_the_same(tmp_path, resaved):
    result, path = sersplat.analyze(demo.samples(1).spectra, demo.library(2)), tmp_path / "result.csv"
    result.save(path, all=True)
    header, *rows = path.read_text(encoding="utf-8").splitlines()
    path.write_text("\n".join(resaved(header, rows)), encoding="utf-8")
    pd.testing.assert_frame_equal(Result.read(path).to_frame(all=True), result.to_frame(all=True))
    path.write_text(header)
    with pytest.raises(InputError, match="no rows"):
        Result.read(path)
