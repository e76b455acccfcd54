"""The main job on measured mixtures, from the command line. benchmarks/accuracy.py has every task."""

import pytest

import sersplat
from sersplat.cli import main


def scored(shared, tmp_path, folder, *options):
    data, output = shared / "data" / folder, str(tmp_path / "result.csv")
    with pytest.raises(SystemExit, match=r"^0$"):
        main(["analyze", str(data / "samples.csv"), "-l", str(data / "library.csv"), "--all", "-o", output, *options])
    return sersplat.evaluate(output, data / "truth.csv")


@pytest.mark.parametrize(
    ("folder", "least"),
    [
        ("nanoplastics", 0.98),
        ("sugars-bright", 0.98),
        ("sugars-faint", 0.95),
        ("pesticides-single", 0.98),
        ("pesticides-spinach", 0.76),
        ("catecholamines", 0.82),
        ("solvents", 0.9),
    ],
)
def test_the_default_finds_the_sets_and_is_right_when_sure(shared, tmp_path, folder, least):
    scores = scored(shared, tmp_path, folder)
    assert scores.accuracy >= least
    assert scores.there[scores.probability >= 0.9].mean() >= 0.97


@pytest.mark.parametrize(("folder", "most"), [("sugars-bright", 0.009), ("sugars-faint", 0.019)])
def test_amounts_lie_in_their_intervals(shared, tmp_path, folder, most):
    amounts = scored(shared, tmp_path, folder).overall_amounts
    assert amounts.rmse <= most
    assert 0.88 <= amounts.coverage <= 0.99


@pytest.mark.parametrize("plugin", ["two_stage", "rs_mlp"])
def test_the_papers_methods_find_the_nanoplastics(shared, tmp_path, plugin):
    assert scored(shared, tmp_path, "nanoplastics", "--plugin", plugin).accuracy >= 0.95
