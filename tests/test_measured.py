"""The main job on measured mixtures, from the command line. benchmarks/accuracy.py has every task."""

import pytest

import sersplat

# Figures that the default should reach and does not. The bound beside each keeps it from slipping further.
PEROXIDE = "hydrogen peroxide's one band lies under ethanol's, and on another instrument their ratio proves little"


@pytest.fixture
def scored(cli, shared, tmp_path):
    def scored(folder):
        data, output = shared / "data" / folder, tmp_path / "result.csv"
        assert cli("analyze", data / "samples.csv", "-l", data / "library.csv", "--all", "-o", output)[0] == 0
        return sersplat.evaluate(output, data / "truth.csv")

    return scored


@pytest.mark.parametrize(
    ("folder", "least"),
    [
        ("nanoplastics", 0.98),
        ("sugars-bright", 0.98),
        ("sugars-faint", 0.95),
        ("pesticides-single", 0.98),
        ("pesticides-spinach", 0.76),
        ("catecholamines", 0.82),
        ("solvents", 0.8),
        pytest.param("solvents", 0.9, marks=pytest.mark.xfail(strict=True, reason=PEROXIDE)),
        ("collection", 0.8),
        ("sers-substrates", 0.85),
    ],
)
def test_the_default_finds_the_sets_and_is_right_when_sure(scored, folder, least):
    scores = scored(folder)
    assert scores.accuracy >= least
    assert scores.there[scores.probability >= 0.9].mean() >= 0.97


@pytest.mark.parametrize(
    ("folder", "most"),
    [
        ("sugars-bright", 0.008),
        ("sugars-faint", 0.018),
    ],
)
def test_amounts_lie_in_their_intervals(scored, folder, most):
    amounts = scored(folder).overall_amounts
    assert amounts.rmse <= most
    assert 0.88 <= amounts.coverage <= 0.99


@pytest.mark.parametrize("plugin", ["two_stage", "rs_mlp"])
def test_the_papers_methods_find_the_nanoplastics(cli, shared, tmp_path, plugin):
    """Trained on the pure spectra alone, as in the papers."""
    data, method, output = shared / "data/nanoplastics", tmp_path / "m.sersplat", tmp_path / "result.csv"
    assert cli("train", "-l", data / "library.csv", "--plugin", plugin, "-o", method)[0] == 0
    assert cli("analyze", data / "samples.csv", "--method", method, "--all", "-o", output)[0] == 0
    assert sersplat.evaluate(output, data / "truth.csv").accuracy >= 0.95
