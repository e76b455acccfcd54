import numpy as np
import pytest
from report.cases import SHIFTS, made_up

from sersplat.report import series as module
from sersplat.report.series import Series


def along(present=None, **metadata):
    count = len(next(iter(metadata.values())))
    present = np.ones((count, 1)) if present is None else present
    return made_up(present, shifts=SHIFTS[:2], metadata={key: np.asarray(v) for key, v in metadata.items()})


def courses(*chunks):
    series = Series()
    for chunk in chunks:
        series.add(chunk)
    return list(series.courses())


def test_amounts_are_drawn_in_order_of_time_with_their_intervals():
    result = along(time=[30.0, 0, 20, 10])
    band, line = result.plot().data
    order = [1, 3, 2, 0]
    assert list(line.x) == [0, 10, 20, 30]
    np.testing.assert_allclose(line.y, result.amount[order, 0], rtol=1e-6)
    np.testing.assert_allclose(
        band.y, np.r_[result.amount_high[order, 0], result.amount_low[order[::-1], 0]], rtol=1e-6
    )


def test_the_intervals_of_shares_cover_the_true_trend():
    time = np.repeat(np.arange(300.0), 2)
    true = 0.2 + 0.5 * np.exp(-time / 80) + 0.2 * (time > 200)
    result = along(time=time)
    result.amount[:], result.share[:, 0] = np.nan, true + np.random.default_rng(0).normal(0, 0.02, 600)
    (trend,) = courses(result)[0].trends
    assert trend.figure == "share"
    assert 0.9 <= ((trend.low <= true[::2]) & (true[::2] <= trend.high)).mean() <= 0.99


def test_where_a_substance_is_not_found_its_interval_reaches_what_could_be_missed():
    result = along(np.arange(6)[:, None] > 1, time=np.arange(6.0))
    result.amount[:], result.detection_limit[:] = np.nan, 0.04
    (trend,) = courses(result)[0].trends
    np.testing.assert_allclose([trend.value[0], trend.low[0], trend.high[0]], [0, 0, 0.04])


@pytest.mark.parametrize(
    ("metadata", "axis"),
    [
        ({"temperature": 20 + 5 * np.arange(12)}, "temperature (°C)"),
        ({"temperature": 20 + 0.01 * np.arange(12)}, "time (s)"),
        ({"z": -np.arange(12), "x": [3] * 12, "y": [4] * 12}, "depth (µm)"),
        ({"x": np.arange(12) % 4, "y": np.arange(12) // 4}, None),
        ({"x": np.arange(12) % 2, "y": np.arange(12) // 2 % 2, "z": np.arange(12) // 4}, "depth (µm)"),
    ],
)
def test_the_axis_is_what_was_scanned(metadata, axis):
    assert [course.axis for course in courses(along(time=np.arange(12.0), **metadata))] == [axis] * bool(axis)


def test_each_file_is_a_series_unless_it_is_one_step_of_one():
    files = np.repeat(np.array(["a", "b", "c", "d", "e"], object), 4)
    found = courses(along(time=np.r_[0:4, 0:4, np.repeat([0, 60, 120], 4)], file=files))
    assert [(course.title, len(course.steps)) for course in found] == [("a", 4), ("b", 4), ("", 3)]


def test_a_long_series_is_thinned_from_end_to_end(monkeypatch):
    monkeypatch.setattr(module, "MOST_CELLS", 400)
    (course,) = courses(*(along(time=np.arange(start, start + 50.0)) for start in range(0, 1000, 50)))
    assert 50 <= len(course.steps) <= 100
    assert (course.steps[0], np.ptp(np.diff(course.steps))) == (0, 0) and course.steps[-1] > 980
