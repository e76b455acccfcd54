"""The reports as a reader meets them."""

import re

import numpy as np
import pytest
from report.browser import chromium, click_point, opened, settle, traces
from report.cases import MARKUP, SHIFTS, band, made_up, mapped, marked_up, troubled

import sersplat
from sersplat.report import analysis, listing, selection
from sersplat.report.evaluation import save_evaluation


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def show(browser, tmp_path):
    def show(result, **options):
        result.save(tmp_path / "report.html")
        return opened(browser, tmp_path / "report.html", **options)

    return show


def names(page):
    return page.locator("#samples tbody th").all_inner_texts()


def test_a_click_on_a_row_shows_its_fit_and_reasons(show):
    result = troubled()
    with show(result) as page:
        assert names(page) == result.samples
        page.click("#samples >> text=pear")
        settle(page)
        text = page.inner_text("#viewer")
        for words in ("pear", "0.71", "supporting bands 500", "thiram or ziram", "paraquat: its band is missing"):
            assert words in text
        drawn = traces(page.locator("#viewer .chart"))
        measured, thiram = result.spectra[0].intensities[1], band(SHIFTS, 0)
        expected = {"measured": measured, "thiram": thiram, "fit": thiram + 10, "residual": measured - thiram - 10}
        for name, values in expected.items():
            np.testing.assert_allclose(drawn[name]["x"], SHIFTS, atol=0.01)
            np.testing.assert_allclose(drawn[name]["y"], values, atol=np.ptp(values) / 4000)
        assert drawn["leftover bands"]["x"] == [1234]
        page.keyboard.press("Escape")
        assert page.is_hidden("#viewer")
        # Plotly's own tool bar offers to upload a chart.
        buttons = page.locator(".chart").first.locator(".modebar-btn")
        titles = buttons.evaluate_all("buttons => buttons.map(button => button.dataset.title)")
        assert len(titles) == 4
        assert not re.search("cloud|share|studio", " ".join(titles), re.IGNORECASE)


def test_the_answer_shows_without_scripts(show):
    with show(troubled(), scripts=False) as page:
        assert "4.32 µM\n(3.50–5.25)" in page.inner_text("#samples")
        assert "supporting bands 800" in page.inner_text("#cards")


def test_markup_stays_text(show):
    with show(marked_up()) as page:
        assert names(page) == MARKUP
        assert page.locator("#samples thead th").all_inner_texts()[1:5] == MARKUP
        click_point(page, page.locator(".map .chart").nth(1), 1, 0)
        assert page.inner_text("#viewer h3").startswith(MARKUP[1])
        legends = page.locator("#viewer .chart").first.locator(".legendtext").all_text_contents()
        assert set(legends[3:]) == set(MARKUP) - {MARKUP[1]}
        assert MARKUP[3] in page.locator("#training .xtitle").all_text_contents()
        assert page.locator("img, b:text-is('bold'), i:text-is('co')").count() == 0
        assert page.locator("script").count() == 3
        assert page.evaluate("window.ran") is None


def test_a_map_has_an_image_for_each_substance_found_and_a_fit_for_each_point(show, monkeypatch):
    monkeypatch.setattr(analysis, "LAID_OUT", 1)
    result = mapped(4, 3)
    with show(result) as page:
        captions = page.locator(".map figcaption").all_inner_texts()
        drawn = [f"substance-{place}" for place in np.argsort(-result.share.sum(axis=0))[:2]]
        assert captions == [" ".join(drawn), *(f"{name} amount (µM)" for name in drawn), "unexplained share"]
        image = page.locator(".map .chart").nth(1 + drawn.index("substance-1"))
        np.testing.assert_allclose(traces(image)[None]["z"], result.amount[:, 1].reshape(3, 4), atol=0.02)
        click_point(page, page.locator(".map .chart").first, 10 + 2 * 1, 3 * 2)
        assert page.inner_text("#viewer h3").startswith("s9 ")
        measured = traces(page.locator("#viewer .chart"))["measured"]["y"]
        np.testing.assert_allclose(measured, result.spectra[0].intensities[9], atol=0.03)
        page.click("#close")
        page.click("#more")
        settle(page)
        assert page.locator("#cards .js-plotly-plot").count() == 12


def test_a_report_says_which_fits_it_left_out(show, monkeypatch):
    monkeypatch.setattr(analysis, "LAID_OUT", 1)
    monkeypatch.setattr(selection, "MOST_FITS", 12)
    monkeypatch.setattr(listing, "BLOCK", 70)
    monkeypatch.setattr(listing, "ONE_PAGE", 50)
    monkeypatch.setattr(listing, "PAGE", 50)
    with show(mapped(15, 10, flags={"saturated": np.arange(150) == 141})) as page:
        assert "fits of 12 of the 150 samples, and leaves out 138" in page.inner_text("#left-out")
        page.click("#next")
        settle(page)
        assert names(page) == [f"s{row}" for row in range(50, 100)]
        listed = {}
        for which in ("flagged", "kept", "omitted"):
            page.select_option("#which", which)
            settle(page)
            listed[which] = names(page)
        assert listed["flagged"] == ["s141"]
        assert len(listed["kept"]) == 12
        assert "s141" in listed["kept"]
        assert "of 138" in page.inner_text("#range")

        omitted = listed["omitted"][20]
        y, x = divmod(int(omitted[1:]), 15)
        click_point(page, page.locator(".map .chart").first, 10 + 2 * x, 3 * y)
        assert page.inner_text("#viewer tbody th") == omitted
        assert f"The fit of {omitted} was left out" in page.inner_text("#viewer")
        distance = {
            name: np.hypot(*(np.subtract(divmod(int(name[1:]), 15), (y, x)) * (3, 2))) for name in listed["kept"]
        }
        assert distance[page.inner_text("#viewer h3").split()[0]] == min(distance.values())

        page.select_option("#which", "all")
        page.fill("#search", "S14 Saturated")
        settle(page)
        assert names(page) == ["s141"]


def test_a_print_has_every_row_and_whole_charts(show, monkeypatch):
    monkeypatch.setattr(analysis, "LAID_OUT", 2)
    with show(made_up(np.ones((60, 2)))) as page:
        page.evaluate("dispatchEvent(new Event('beforeprint'))")
        page.emulate_media(media="print")
        page.set_viewport_size({"width": 690, "height": 1000})
        assert page.is_hidden("#filter")
        assert page.evaluate("document.documentElement.scrollWidth") <= 690
        assert page.locator(".scroll").evaluate("box => box.scrollHeight <= box.clientHeight")
        # The chart is drawn anew for the narrower page.
        page.wait_for_function("""() => {
            const chart = document.querySelector(".chart"), tick = [...chart.querySelectorAll(".xtick")].at(-1);
            return tick && tick.getBoundingClientRect().x < chart.getBoundingClientRect().right;
        }""")
        assert 2 <= len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) <= 5


def test_an_evaluation_has_its_three_figures(browser, tmp_path):
    result = made_up([[1, 0], [1, 0], [1, 1], [0, 1]], MARKUP[:2], MARKUP, units=MARKUP[2:])
    true = result.amount * [[1, 1], [2, 1], [1, 0], [1, 1]]
    evaluation = sersplat.evaluate(result, sersplat.Truth(MARKUP, MARKUP[:2], true))
    save_evaluation(evaluation, result, tmp_path / "evaluation.html", [], "")
    with opened(browser, tmp_path / "evaluation.html") as page:
        assert "75% of true amounts in their intervals" in page.inner_text("h1")
        assert "3 of 4 samples" in page.inner_text("body")
        confusion = page.locator("#identity .chart")
        assert confusion.locator(".ytick text").all_text_contents() == sorted(MARKUP[:2])
        assert traces(confusion)[None]["text"] == [["1", "", ""], ["", "2", "1"]]
        amounts = traces(page.locator("#amounts .chart").first)
        assert (amounts["outside"]["x"], amounts["outside"]["y"]) == ([true[1, 0]], [result.amount[1, 0]])
        assert len(amounts["in its interval"]["x"]) == 3
        curve = traces(page.locator("#reliability .chart"))[None]
        assert curve["x"] == pytest.approx([0.02, 0.97])
        assert curve["y"] == pytest.approx([0, 0.8])
        assert page.evaluate("window.ran") is None
