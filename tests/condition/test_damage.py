import csv

import numpy as np
import pytest
from scipy.ndimage import median_filter
from scipy.signal import savgol_filter

import sersplat
from sersplat import Spectra
from sersplat.condition.damage import screen

SHIFTS = np.arange(400.0, 1400.0)
GAPS = np.arange(1.8, 2.4, 0.01)  # in widths: the top of a pair is flattest near 2


def band(centre=900, width=8):
    return np.exp(-0.5 * ((SHIFTS - centre) / width) ** 2)


def counts(rows=1, height=30_000, floor=2000):
    return np.random.default_rng(0).poisson(floor + height * (band() + 0.4 * band(600)), (rows, len(SHIFTS))) * 1.0


def raised(spectra):
    return {name for name, flag in spectra.flags.items() if flag.any()}


SOUND = {
    "bright": counts(300),
    "faint": counts(2000, height=30, floor=50),
    "photon counting": counts(2000, height=3, floor=0.3),
    "noise-free": band(),
    "noise-free, between two points": band(900.5),
    "noise-free, narrow and rounded": band(width=1).round(3),
    "noise-free, broad and rounded": band(width=150).round(2),
    "noise-free, five figures": band(width=2000).round(5),
    "equal doublets": np.array([band(900, w) + band(900 + w * gap, w) for w in np.arange(1, 12, 0.1) for gap in GAPS]),
    "triangle": np.clip(10 - abs(SHIFTS - 900), 0, None),
    "clipped at zero": np.clip(counts(300) - 2000, 0, None),
    "min-max": (counts() - counts().min()) / np.ptp(counts()),
    "median filter": median_filter(counts(300), (1, 5)),
    "repeated points": counts()[:, ::4].repeat(4, axis=1),
    "second derivative": savgol_filter(counts(50), 11, 3, deriv=2),
    "cut off at a threshold": np.where(counts(50) < 4000, 0, counts(50)),
    "upsampled": np.array([np.interp(SHIFTS, SHIFTS[k::8], row[k::8]) for k, row in enumerate(counts(8))]),
    "a dip": counts(50) - 1500 * band(1200, 1.5),
    "shorter range": np.where(SHIFTS < 500, np.nan, counts()),
}


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("kind", SOUND)
def test_sound_spectra_pass_untouched_and_uncopied(kind, dtype):
    spectra = Spectra(SOUND[kind].astype(dtype), SHIFTS)
    screened = screen(spectra)
    assert not raised(screened)
    assert screened.intensities is spectra.intensities


@pytest.mark.parametrize("scale", [1, 1e-9, 3.7e8])
@pytest.mark.parametrize("ceiling", [31_000, 25_000, 8_000])
def test_a_clipped_band_is_masked_and_flagged_at_any_scale(ceiling, scale):
    values = np.minimum(counts(), ceiling)
    screened = screen(Spectra(values * scale, SHIFTS))
    assert raised(screened) == {"saturated"}
    np.testing.assert_array_equal(screened.mask, values == ceiling)


def test_a_clipped_band_is_found_after_a_dark_spectrum_is_subtracted():
    raw = np.minimum(counts(50, height=150_000), 65_535)
    screened = screen(Spectra(raw - np.random.default_rng(1).normal(900, 20, raw.shape), SHIFTS))
    assert screened.flags["saturated"].all()
    assert screened.mask[raw == 65_535].all()
    assert not screened.mask[raw < 65_000].any()


@pytest.mark.parametrize("ceiling", [10_000, 25_000])
def test_a_clipped_band_is_found_after_a_baseline_or_a_response_is_taken_out(ceiling):
    raw = np.minimum(counts(50), ceiling)
    for values in (raw - 3 * SHIFTS - 1e-3 * SHIFTS**2, raw * np.exp(SHIFTS / 2000)):
        screened = screen(Spectra(values, SHIFTS))
        assert screened.flags["saturated"].all()
        assert screened.mask[:, 450:550][raw[:, 450:550] == ceiling].all()
        assert not screened.mask[raw < 0.99 * ceiling].any()


@pytest.mark.parametrize("seed", range(5))
def test_exactly_the_points_that_drop_out_are_masked(seed):
    rng, values = np.random.default_rng(seed), counts(20)
    dead = (rng.random(values.shape) < 0.01) & (abs(SHIFTS - 900) < 490)
    values = np.where(dead, rng.normal(-200 * seed, 5, values.shape), values)
    for scale in (1, 1e-9):
        np.testing.assert_array_equal(screen(Spectra(values * scale, SHIFTS)).mask, dead)
    padded = screen(Spectra(np.where(SHIFTS < 450, -9999, counts()), SHIFTS))
    assert (raised(padded), padded.mask.sum()) == (set(), 50)


def test_three_clipped_points_of_a_sharp_band_are_found():
    values = np.minimum(counts(height=0) + 1e5 * band(width=1.5), 65_535)
    assert screen(Spectra(values, SHIFTS)).mask.sum() == (values == 65_535).sum() == 3


@pytest.mark.parametrize(("baseline", "left", "right"), [(0, 1, 0), (0, 120, 40), (2000.5, 120, 40)])
def test_zero_padding_is_masked_without_a_flag(baseline, left, right):
    values = counts(50) - baseline
    values[:, :left] = values[:, len(SHIFTS) - right :] = 0
    screened = screen(Spectra(values, SHIFTS))
    assert not raised(screened)
    np.testing.assert_array_equal(screened.mask, values == 0)


@pytest.mark.parametrize("filler", [np.nan, np.inf, 0, -1, -9999])
def test_a_gap_is_flagged(filler):
    values = counts()
    values[:, 300:310] = filler
    screened = screen(Spectra(values, SHIFTS))
    assert raised(screened) == {"missing_values"}
    assert screened.mask.sum() == 10


@pytest.mark.parametrize("row", [0 * SHIFTS, 0 * SHIFTS + 7, np.nan * SHIFTS, np.where(SHIFTS < 420, SHIFTS, np.nan)])
def test_a_spectrum_without_signal_is_masked_whole_and_spoils_no_other(row):
    spectra = Spectra(np.vstack([counts(), row, counts()]), SHIFTS)
    before = spectra.intensities.copy()
    screened = screen(spectra)
    assert raised(screened) == {"no_signal"}
    assert list(screened.flags["no_signal"]) == list(screened.mask.all(axis=1)) == [False, True, False]
    np.testing.assert_array_equal(screened.intensities[::2], before[::2])
    np.testing.assert_array_equal(spectra.intensities, before)


def test_a_narrow_range_on_a_wide_axis_is_not_taken_for_no_signal():
    values = np.pad(counts()[:, 450:550], [(0, 0), (0, 4900)], constant_values=np.nan)
    assert not raised(screen(Spectra(values, np.arange(5000))))


def test_flags_from_the_reader_are_kept():
    spectra = Spectra(counts(2), SHIFTS).replace(flags={"saturated": np.array([True, False])})
    assert list(screen(spectra).flags["saturated"]) == [True, False]


def test_any_short_row_gets_the_same_answer_alone_or_in_a_batch():
    rng = np.random.default_rng(1)
    for points in (2, 3, 9, 17, 40):
        spectra = Spectra(rng.choice([0, 0, 1, 1, 500, -3, np.nan, 1e300], (200, points)), np.arange(points))
        alone = np.vstack([screen(one).intensities for one in spectra.chunks(1)])
        np.testing.assert_array_equal(screen(spectra).intensities, alone)
    assert len(screen(spectra[:0])) == 0


def test_no_measured_mixture_is_taken_for_damaged(shared):
    for path in sorted((shared / "data").glob("*/*.csv")):
        with path.open(encoding="utf-8") as file:
            if len(next(csv.reader(file))) < 100:
                continue
        spectra = sersplat.read(path)
        screened = screen(spectra)
        # A few of the collection's spectra do hold straight lines, in place of bands or before their first point.
        assert raised(screened) <= ({"missing_values"} if path.parent.name == "collection" else set()), path
        assert screened.flags["missing_values"].mean() < 0.03, path


def test_measured_damage_is_found(shared):
    assert raised(screen(sersplat.read(shared / "formats/spc/TriVista-normal.spc"))) == {"saturated"}
    assert screen(sersplat.read(shared / "formats/horiba_txt/map.txt")).flags["no_signal"].sum() == 257


@pytest.mark.parametrize("digits", [0, 9])
def test_a_bridged_stretch_is_masked_and_its_ends_are_kept(digits):
    shifts = np.linspace(400, 1800, 700) + 60 * np.linspace(-1, 1, 700) ** 2
    values = np.random.default_rng(0).normal(5000 * np.exp(-shifts / 900), 20, (3, 700))
    lost = np.zeros(values.shape, bool)
    lost[0, 300:314] = lost[1, 100:500] = lost[2, :40] = True
    for row, gone in zip(values, lost, strict=True):
        row[:] = np.interp(shifts, shifts[~gone], row[~gone]).round(digits)
    screened = screen(Spectra(values, shifts))
    assert screened.mask[lost].all()
    # A measured point beside the line may lie on it by chance.
    assert (screened.mask.sum(axis=1) <= lost.sum(axis=1) + 2).all()
    assert screened.flags["missing_values"].tolist() == [True, True, False]


def test_what_is_straight_by_nature_is_no_bridge():
    rng, points = np.random.default_rng(0), np.arange(1000.0)
    noise = rng.normal(0, 1, (300, 1000))
    centres, widths = rng.uniform(0, 1000, (300, 20, 1)), rng.uniform(1, 8, (300, 20, 1))
    lorentzians = 0.01 + points / 1e5 + (1 / (1 + ((points - centres[:, :5]) / widths[:, :5]) ** 2)).sum(axis=1)
    for values in (
        noise,
        (100 + np.geomspace(0.2, 10, 300)[:, None] * noise).round(),
        np.array([np.interp(points, points[:: 2 + k % 15], row[:: 2 + k % 15]) for k, row in enumerate(noise)])[
            :, :980
        ],
        (noise + 4 * np.sin(points / 30)).clip(0),
        1 + points / 1000 + np.exp(-(((points - centres) / widths) ** 2)).sum(axis=1),
        lorentzians.round(4),
        lorentzians.round(3).astype(np.float32),
    ):
        assert not screen(Spectra(values, points[: values.shape[1]])).flags["missing_values"].any()
