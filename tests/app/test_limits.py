"""Limits that are typed or dropped, and read as the command line does."""

import io

import pytest
from app import files

from sersplat import Limits, read_limits
from sersplat.app import limits


def typed(*rows):
    return dict(zip(("substance", "limit", "unit"), map(list, zip(*rows, strict=True)), strict=True))


def test_typed_limits_are_kept_and_changed_and_a_stale_page_is_refused(user):
    rows = ("thiram", "0,5", "µM"), ("paraquat", "", "µM"), ("=1,2-x", "1e-3", "mg/L"), ("", "", "")
    page = user.post("/limits/", name="EU", **typed(*rows))
    path = user.root / "limits" / "EU.csv"
    assert read_limits(path) == Limits(["thiram", "=1,2-x"], [0.5, 0.001], ["µM", "mg/L"])
    assert 'value="0.001"' in user.get(page).text
    change = {"name": "EU", "was": "EU", "version": limits.version(path), **typed(("thiram", "2", "µM"))}
    user.post("/limits/", **change)
    assert read_limits(path) == Limits(["thiram"], [2], ["µM"])
    assert "have changed" in user.refused("/limits/", **change)
    assert "taken" in user.refused("/limits/", name="EU", **typed(("thiram", "3", "µM")))


@pytest.mark.parametrize(
    ("rows", "said"),
    [
        ([("thiram", "-1", "µM")], "0 or more"),
        ([("thiram", "1,000", "µM")], "write 1000 or 1.000"),
        ([("thiram", "1", "")], "a unit"),
        ([("thiram", "", "")], "at least one"),
        ([("thiram", "1", "µM"), ("Thiram", "2", "µM")], "two limits"),
    ],
)
def test_wrong_limits_are_refused(user, rows, said):
    assert said in user.refused("/limits/", name="EU", **typed(*rows))
    assert user.bench.limits == []


def test_a_table_written_by_hand_is_never_changed(user):
    (path := user.root / "limits" / "mine.csv").parent.mkdir()
    path.write_text("substance,limit,unit,regulation\nthiram,1,uM,396/2005\n")
    before = files.contents(path.parent)
    change = {"name": "mine", "was": "mine", "version": limits.version(path), **typed(("thiram", "2", "µM"))}
    assert "by hand" in user.refused("/limits/", **change)
    assert files.contents(path.parent) == before


def test_a_table_that_is_dropped_again_is_kept_once_and_a_bad_one_is_named(user):
    def form(content):
        table = io.BytesIO(content.encode()), "EU.csv"
        return {"samples_place": "batch", "against": "library:lab", "limits": "new", "table": table}

    for limit in ("0,5", "0,5", "2"):
        assert user.run("/analyse", **form(f"Substance;Limit (µM)\nthiram;{limit}\n"))[2].status == "done"
    assert user.bench.limits == ["EU", "EU 2"]
    assert user.refused("/analyse", **form("a,b\n1,2\n")).startswith("EU.csv: it needs the columns")
