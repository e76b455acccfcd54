from dataclasses import replace

import numpy as np
import openpyxl
import pytest
from report.browser import chromium, opened
from report.cases import MARKUP, made_up, marked_up, troubled
from report.test_analysis import written

from sersplat import Limits, Result
from sersplat.cli import display
from sersplat.pipeline.verdicts import with_verdicts
from sersplat.report.analysis import Report


def judged():
    return with_verdicts(troubled(), Limits(["thiram", "tricyclazole"], [3000, 50], ["nM", "µM"]))


def test_the_report_opens_on_the_verdicts_in_the_limits_unit(tmp_path):
    text, _ = written(tmp_path / "r.html", judged())
    first = text[: text.index("4 samples: found")]
    for words in ("4 samples: 1 fail, 2 inconclusive, 1 pass", "limit 3000 nM", "Batch", "Operator", "Signature"):
        assert words in first
    assert "apple fail 4320 (3500–5250) over the limit" in first
    assert "plum † pass" in first
    assert "no signal" in first[first.index("dead inconclusive") :]
    assert "✓" not in text
    assert "Signature" not in written(tmp_path / "r.html", troubled())[0]


def test_a_late_failure_is_not_crowded_off_the_page(tmp_path):
    limits = Limits(["substance-0"], [0.5], ["µM"])
    chunks = [made_up(first + np.arange(50)[:, None] == 149, first=first) for first in (0, 50, 100)]
    text, _ = written(tmp_path / "r.html", *(with_verdicts(chunk, limits) for chunk in chunks))
    assert "150 samples: 1 fail, 149 pass" in text
    assert text.index("s149 fail") < text.index("s0 pass") < text.index("Signature")


def test_the_verdicts_fit_one_printed_page(tmp_path):
    with chromium() as browser:
        for samples, count in ((20, 4), (60, 4), (60, 12)):
            names = [f"{place} tetra-chloro-di-benzo-dioxin " * 2 for place in range(count)]
            result = made_up(np.ones((samples, count)), names, [f"{n} river water " * 9 for n in range(samples)])
            result = with_verdicts(result, Limits(names, [4.5] * count, ["µM"] * count))
            report = Report(tmp_path / "r.html")
            report.add(replace(result, spectra=(), method=None))
            report.write(["a file"], ["a warning"])
            with opened(browser, tmp_path / "r.html", scripts=False) as page:
                page.emulate_media(media="print")
                page.set_viewport_size({"width": 688, "height": 950})  # A4's width and Letter's height, less margins
                box = page.locator("#verdicts").bounding_box()
                assert box["y"] + box["height"] < 950


def test_the_terminal_ends_on_what_did_not_pass(capsys):
    display.show_results([judged()], all=False)
    shown = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert {"apple tricyclazole no 0.02 <0.25 µM pass", "apple thiram 4320 (3500–5250) fail"} <= set(shown)
    assert shown[-1].endswith("inconclusive: no signal")


def test_look_alikes_and_corrections_are_shown(tmp_path, capsys):
    notes = {"resembles": np.array(["urea; biuret", ""], object), "shift": np.array([-7.5, 0.3])}
    result = made_up([[0], [1]], notes=notes | {"broadening": np.array([12.0, 0])}, unexplained=np.array([0.5, 0]))
    display.show_results([result], all=False)
    for text in (capsys.readouterr().out, written(tmp_path / "r.html", result)[0]):
        for words in ("resembles urea, biuret", "-7.5 cm⁻¹", "broader by 12 cm⁻¹", "50%"):
            assert words in text
        assert "+0.3" not in text


def test_a_workbook_has_samples_by_substances_and_its_provenance(tmp_path):
    judged().save(tmp_path / "r.xlsx")
    table, overview, provenance = openpyxl.load_workbook(tmp_path / "r.xlsx")
    header, apple, *_, dead = overview.values
    assert header == ("sample", "verdict", "thiram (µM)", "paraquat (µM)", "tricyclazole (µM)", "flags")
    assert (apple[:3], apple[4], dead[2]) == (("apple", "fail", 4.321), "<0.25", "no signal")
    assert table.column_dimensions["B"].width > len("tricyclazole")
    assert {"seed", "model"} <= {row[0] for row in provenance.values}
    assert Result.read(tmp_path / "r.xlsx").verdicts.overall.tolist() == judged().verdicts.overall.tolist()


@pytest.mark.parametrize("name", ["r.html", "r.xlsx"])
def test_users_text_stays_text(tmp_path, name):
    result = replace(marked_up(), samples=["=1+1", *MARKUP[1:]])
    with_verdicts(result, Limits(MARKUP, [1.0] * 4, MARKUP)).save(path := tmp_path / name)
    if name == "r.xlsx":
        assert all(cell.data_type != "f" for sheet in openpyxl.load_workbook(path) for row in sheet for cell in row)
    else:
        page = path.read_text(encoding="utf-8")
        assert not any(text in page for text in MARKUP if "<" in text)
