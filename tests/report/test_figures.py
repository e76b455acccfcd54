"""What a notebook shows."""

import html

import numpy as np
import pytest
from report.cases import MARKUP, SHIFTS, KnownMethod, made_up, mapped, marked_up, troubled

from sersplat import Spectra


def by_name(figure):
    return {html.unescape(trace.name): trace for trace in figure.data}


def test_a_fit_adds_up_to_the_spectrum_with_more_substances_than_colours():
    result = made_up(np.ones((1, 11)))
    drawn = by_name(result.plot("s0"))
    parts = [trace.y for name, trace in drawn.items() if name.startswith("substance-") or name == "3 more"]
    assert len(parts) == 9
    np.testing.assert_allclose(sum(parts) + drawn["background"].y + drawn["residual"].y, drawn["measured"].y)
    np.testing.assert_array_equal(drawn["measured"].y, result.spectra[0].intensities[0])


def test_a_result_plots_as_a_grid_as_bars_or_as_images():
    few = troubled().plot()
    assert few.layout.yaxis.ticktext == ("apple", "pear", "plum", "dead")
    assert few.data[0].z[1, few.layout.xaxis.ticktext.index("paraquat")] == 0.33
    assert made_up(np.arange(100)[:, None] < [20, 70]).plot().data[0].x.tolist() == [70, 20]
    result = mapped(6, 4)
    images = result.plot().data
    composite, *images = images
    assert len(images) == 3 and not composite.showscale
    np.testing.assert_allclose(
        images[0].z, result.amount[:, result.share.sum(axis=0).argmax()].reshape(4, 6), rtol=1e-6
    )


def test_many_long_spectra_are_thinned_and_keep_a_narrow_band():
    intensities = np.zeros((30, 50_001), np.float32)
    intensities[:, 12_345], intensities[:, 20_000:21_000] = 7, np.nan
    figure = Spectra(intensities, np.arange(50_001)).plot()
    assert figure.layout.title.text == "24 of 30 spectra"
    assert figure.data[-1].name == "30"
    assert len(figure.data[0].x) <= 4000
    assert figure.data[0].x[np.nanargmax(figure.data[0].y)] == 12_345
    assert np.isnan(figure.data[0].y).any()


@pytest.mark.parametrize("explanation", KnownMethod(MARKUP, network=True).overview(), ids=lambda e: e.style)
def test_each_style_of_explanation_draws_its_series_and_keeps_markup_out(explanation):
    figure = explanation.plot()
    assert list(by_name(figure)) == MARKUP
    assert {1, 2, 3} <= set(figure.data[1].y)
    labels = [figure.layout.title.text, figure.layout.xaxis.title.text, *(trace.name for trace in figure.data)]
    assert not set("<>$%") & set("".join(labels))


def test_results_and_spectra_display_as_tables():
    shown = troubled()._repr_html_()
    assert "4.32 µM<small>(3.50–5.25)" in shown
    assert "library lacks" in shown
    many = mapped(50, 40)
    assert len(many._repr_html_()) < 20_000
    shown = many.spectra[0]._repr_html_()
    assert "2,000 spectra" in shown
    assert shown.count("<polyline") == 6


def test_flat_and_dead_spectra_have_an_outline_without_nan():
    assert "nan" not in Spectra([0 * SHIFTS, np.nan * SHIFTS], SHIFTS, metadata={"x": [1, np.nan]})._repr_html_()


def test_markup_stays_text_in_a_notebook():
    result = marked_up()
    for shown in (result._repr_html_(), result.spectra[0].replace(metadata=result.metadata)._repr_html_()):
        assert all(text not in shown and text in html.unescape(shown) for text in MARKUP)
