import math
import re
from pathlib import Path

import numpy as np
import pytest

from sersplat.report import wording


@pytest.mark.parametrize(
    ("value", "text"),
    [(0, "0"), (4.321, "4.32"), (9.996, "10.0"), (12345, "12300"), (0.00123456, "0.00123"), (2e-9, "2.00e-09")],
)
def test_numbers(value, text):
    assert wording.number(value) == text


def test_a_number_reads_back_to_three_digits_at_any_scale():
    for value in 10 ** np.random.default_rng(0).uniform(-15, 15, 500):
        assert float(wording.number(value)) == pytest.approx(value, rel=0.005)


def test_rounding_never_claims_certainty_or_nothing():
    assert [wording.chance(p) for p in (1, 0.996, 0.5, 0.004, 0)] == [">0.99", ">0.99", "0.50", "<0.01", "<0.01"]
    assert [wording.percent(f) for f in (0, 1e-5, 0.034, 0.996, 0.99999)] == ["0%", "<0.1%", "3.4%", "99.6%", ">99.9%"]


def test_what_is_withheld_is_empty():
    nan = math.nan
    assert {wording.chance(nan), wording.percent(nan), wording.quantity(nan, "µM"), wording.span(1, nan)} == {""}
    assert wording.span(1, math.inf) == "1.00–∞"


def test_the_docs_explain_each_flag_as_the_report_does():
    docs = (Path(__file__).parents[2] / "docs" / "report.md").read_text(encoding="utf-8")
    assert dict(re.findall(r"^\| `(\w+)` \| (.*) \|$", docs, re.MULTILINE)) == wording.FLAGS
