from dataclasses import replace

import numpy as np
import pytest
from report.cases import SHIFTS, made_up, mapped

from sersplat.report import images
from sersplat.report import maps as module
from sersplat.report.maps import Maps
from sersplat.report.tally import Tally


def collected(*chunks):
    maps = Maps()
    for chunk in chunks:
        maps.add(chunk)
    return maps


def at(x, y, present=None, **changes):
    present = np.ones((len(x), 1)) if present is None else present
    return made_up(present, shifts=SHIFTS[:2], metadata={"x": np.asarray(x), "y": np.asarray(y)}, **changes)


def test_points_land_at_their_positions_in_any_order_and_after_samples_without_any():
    y, x = np.divmod(np.random.default_rng(0).permutation(12)[:11], 4)
    first, second = at(x[:5], y[:5]), at(x[5:], y[5:], first=5)
    maps = collected(made_up([[1], [1]]), first, second)
    (grid,) = maps.grids()
    image = maps.substance(0).image(grid)
    assert maps.sample_rows(grid)[y, x].tolist() == list(range(2, 13))
    np.testing.assert_allclose(image[y, x], np.r_[first.amount[:, 0], second.amount[:, 0]], rtol=1e-6)
    assert np.isnan(image).sum() == 1


def test_an_array_keeps_its_shape_and_a_dead_point_is_blank():
    result = made_up(np.arange(6)[:, None] > 0, shape=(2, 3), flags={"no_signal": np.arange(6) == 0})
    maps = collected(result)
    (grid,) = maps.grids()
    assert grid.downwards
    expected = np.where([[1, 0, 0], [0, 0, 0]], np.nan, result.image("substance-0", "amount"))
    np.testing.assert_allclose(maps.substance(0).image(grid), expected, rtol=1e-6)


def test_shares_stand_in_for_withheld_amounts():
    result = mapped(4, 3)
    result.amount[0] = np.nan
    layer = collected(result).substance(0)
    assert layer.figure == "share"
    np.testing.assert_allclose(layer.values, result.share[:, 0], rtol=1e-6)


def test_maps_that_overlap_are_drawn_apart():
    y, x = np.divmod(np.arange(6), 3)
    files = [f"spot{number}" for number in range(12)] + ["leaf"] * 6 + ["root"] * 6
    result = at(np.tile(x, 4), np.tile(y, 4))
    result.metadata["file"] = np.array(files, object)
    maps = collected(result)
    grids = list(maps.grids())
    assert [grid.title for grid in grids] == ["layer 1", "layer 2", "leaf", "root"]
    assert np.concatenate([grid.rows.ravel() for grid in grids]).tolist() == list(range(24))


@pytest.mark.parametrize(
    "result",
    [
        made_up(np.ones((9, 1))),
        at([5.0] * 9, [7.0] * 9),
        at([np.nan] * 9, [np.nan] * 9),
        at(np.array(list("abcdefghi"), object), range(9)),
    ],
    ids=["no positions", "one position", "empty positions", "text"],
)
def test_what_is_not_a_map(result):
    assert list(collected(result).grids()) == []


@pytest.mark.parametrize("layout", ["jittered", "turned", "scattered", "line"])
def test_off_a_grid_each_point_is_drawn_at_its_place(layout):
    rng = np.random.default_rng(1)
    y, x = np.divmod(np.arange(80.0), 10)
    x, y = {
        "jittered": (x + rng.normal(0, 0.02, 80), y + rng.normal(0, 0.02, 80)),
        "turned": (0.8 * x - 0.6 * y, 0.6 * x + 0.8 * y),
        "scattered": rng.uniform(0, 10, (2, 80)),
        "line": (np.arange(80.0), 2 * np.arange(80.0)),
    }[layout]
    (grid,) = collected(at(x, y)).grids()
    columns, lines = (np.abs(axis[:, None] - v).argmin(axis=0) for axis, v in ((grid.x, x), (grid.y, y)))
    shown = grid.rows[lines, columns]
    assert (shown >= 0).all()
    assert np.hypot(x[shown] - x, y[shown] - y).max() < 0.2


def test_a_coarse_image_keeps_a_single_point_of_a_rare_substance(monkeypatch):
    monkeypatch.setattr(module, "SIDE", 10)
    y, x = np.divmod(np.arange(2500), 50)
    maps = collected(at(x, y, np.column_stack([x >= 0, np.arange(2500) == 1234])))
    (grid,) = maps.grids()
    assert grid.coarse
    assert grid.rows.size < 150
    assert (maps.substance(1).image(grid) > 0).sum() == 1


def test_a_long_line_scan_is_drawn_at_a_coarser_pitch():
    (grid,) = collected(at(np.arange(5000) / 7, np.zeros(5000))).grids()
    assert len(grid.x) < 410
    assert grid.rows.max() == 4999


def test_collecting_stops_at_the_limit(monkeypatch):
    monkeypatch.setattr(module, "MOST_POINTS", 12)
    maps = collected(mapped(4, 3), replace(mapped(4, 3), samples=["later"] * 12))
    assert maps.cut_short
    assert [grid.points for grid in maps.grids()] == [12]


def test_substances_come_in_order_of_prominence_and_not_of_count():
    y, x = np.divmod(np.arange(20), 5)
    result = at(x, y, np.column_stack([x >= 0, x < 3]))
    result.share[:] = result.present * [0.1, 0.9]
    maps = collected(result)
    assert maps.prominent(next(maps.grids())) == [1, 0]


def test_particles_are_sized_at_half_their_height_on_a_grid_of_unequal_steps():
    y, x = np.divmod(np.random.default_rng(2).permutation(1200), 40)
    bright, faint = np.exp(-((x - 10) ** 2 + (y - 12) ** 2) / 20), 0.2 * ((x >= 30) & (x < 33) & (y < 2))
    result = at(2.0 * x, 0.5 * y, (bright + faint > 0.01)[:, None])
    result.share[:, 0] = bright + faint
    maps = collected(result)
    found = maps.domains(next(maps.grids()), 0)
    assert found.points.tolist() == found.area.tolist() == [(bright >= 0.5).sum(), 6]
    np.testing.assert_allclose([found.x, found.y], [[20, 62], [6, 0.25]])


def test_a_composite_shows_each_substance_in_its_colour_and_mixes_them():
    y, x = np.divmod(np.arange(8), 4)
    result = at(x, y, np.column_stack([x % 2 == 1, x >= 2]))
    result.amount[:] = result.present
    maps = collected(result)
    (trace,) = images.composite_chart(next(maps.grids()), [maps.substance(0), maps.substance(1)])["data"]
    shown = np.array([list(bytes.fromhex(trace["colorscale"][number][1][1:])) for number in trace["z"][0]])
    first, second = (np.array(list(bytes.fromhex(light[1:]))) for light in images.LIGHTS[:2])
    np.testing.assert_allclose(shown, [0 * first, first, second, (first + second) * 255 / max(first + second)], atol=9)


def test_a_summary_allows_for_the_number_of_spectra_but_keeps_a_small_particle():
    y, x = np.divmod(np.arange(10_000), 100)
    particle, scattered, sure = (x // 2 == 7) & (y // 2 == 9), (x % 50 == 0) & (y % 50 == 0), np.arange(10_000) == 77
    result = at(x, y, np.column_stack([x < 60, particle, scattered, sure]))
    result.probability[:] = result.present * [0.6, 0.9, 0.9, 0.9999]
    tally = Tally()
    tally.add(result)
    assert tally.by_chance == [2]
    assert "substance-2" not in tally.headline() and "1 more may be chance" in tally.headline()
    assert "measure those again: substance-2 (4)" in tally.substance_table(10).note
