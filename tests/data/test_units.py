import pytest

from sersplat.data.units import unit_factor, whole


@pytest.mark.parametrize(
    ("given", "wanted", "factor"),
    [
        ("mol/L", "mM", 1000),
        ("µM", "μM", 1),
        ("uM", "nmol/l", 1000),
        ("mg L-1", "µg/mL", 1),
        ("mol·L⁻¹", "M", 1),
        ("g/100 mL", "g/L", 10),
        ("% w/v", "mg/mL", 10),
        ("mg/kg", "ppm", 1),
        ("wt%", "g/kg", 10),
        ("ppb", "ppm", 0.001),
        ("fraction", "%", 100),
        ("ms", "s", 0.001),
        ("CFU/mL", "CFU/mL", 1),
        ("mM", "mg/L", None),
        ("ppm", "mg/L", None),
        ("wt%", "vol%", None),
        ("mol%", "g/kg", None),
        ("mL/L", "g/kg", None),
        ("mM", "mm", None),
        ("drops", "mL", None),
        ("9**9**9**9", "mL", None),
        ("", "mL", None),
    ],
)
def test_units_convert_only_where_no_more_need_be_known(given, wanted, factor):
    assert unit_factor(given, wanted) == factor


def test_the_whole():
    assert [whole(unit) for unit in ("%", "wt %", "fraction", "ppm", "mM")] == [100, 100, 1, 1e6, None]
