"""Made-up results whose every figure is known, so that these tests do not depend on how well a model does."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np

from sersplat import Result, Spectra
from sersplat.data.explanation import Explanation, Fit

SHIFTS = np.linspace(400, 1800, 200)
MARKUP = [
    "<b>bold</b> & <i>co</i>",
    "</script><script>window.ran = true</script>",
    '"><img src=x onerror="window.ran = true">',
    "<!-- $x^2$ %{x} {{ 7 * 7 }} [red]z[/red]",
]


def band(shifts, place):
    return 100 / (1 + ((shifts - centre(place)) / 12) ** 2)


def centre(place):
    return 500 + 300 * place % 1201


class KnownMethod:
    """Each substance is one band on a flat background."""

    inputs, learnt = (), None
    quantifier = SimpleNamespace(held_out=lambda: None)

    def __init__(self, substances, network=False):
        self.substances, self.network = substances, network

    def decompose(self, spectra, present):
        fits = []
        for name, values, there in zip(spectra.names, spectra.intensities, present, strict=True):
            called = {self.substances[place]: place for place in np.flatnonzero(there)}
            components = {key: band(spectra.shifts, place) for key, place in called.items()}
            bands = {key: [centre(place)] for key, place in called.items()}
            losers = {self.substances[place]: "its band is missing" for place in np.flatnonzero(~there)[:1]}
            fits.append(Fit(name, spectra.shifts, values, 10 + 0 * spectra.shifts, components, bands, [1234], losers))
        return fits

    def explain(self, spectra):
        return [
            Explanation("Attention", "lines", "shift", "weight", {self.substances[0]: (spectra.shifts, values)}, name)
            for name, values in zip(spectra.names, spectra.intensities, strict=True)
            if self.network
        ]

    def overview(self):
        series = {name: (np.arange(3.0), np.arange(3.0) + place) for place, name in enumerate(self.substances[:4])}
        styles = ("lines", "points", "sticks") if self.network else ()
        return [Explanation(self.substances[0], style, self.substances[-1], "y", series) for style in styles]

    file = None

    def describe(self):
        step = {"name": "despike", "package": "sersplat", "version": "1.2", "options": {"threshold": 7}}
        model = {"name": "known", "package": "tests", "version": "3.4", "options": {"label": self.substances[0]}}
        return {
            "conditioning": [],
            "seed": 5,
            "library": "abc123",
            "standards": None,
            "plugins": {"model": model | {"preprocessing": [step]}},
        }


def made_up(present, substances=None, samples=None, first=0, shifts=SHIFTS, network=False, **changes):
    """Sure calls, with amounts in µM that vary from sample to sample. `first` numbers the samples of a later chunk."""
    present = np.asarray(present, dtype=bool)
    count, size = present.shape
    substances = substances or [f"substance-{place}" for place in range(size)]
    samples = samples or [f"s{first + row}" for row in range(count)]
    rng = np.random.default_rng(first)
    amount = present * rng.uniform(1, 9, (count, 1)) * (1 + np.arange(size) % 7 / 3)
    intensities = rng.standard_normal((count, len(shifts)), dtype=np.float32) + 10
    for place in np.flatnonzero(present.any(axis=0)):
        intensities[present[:, place]] += band(shifts, place)
    result = Result(
        samples=samples,
        substances=substances,
        present=present,
        probability=np.where(present, 0.97, 0.02),
        share=amount / 40,
        amount=amount,
        amount_low=0.8 * amount,
        amount_high=1.25 * amount + 0.25 * ~present,
        detection_limit=np.full(present.shape, 0.5),
        units=["µM"] * size,
        unexplained=rng.uniform(0, 0.05, count),
        shape=(count,),
        spectra=(Spectra(intensities, shifts, samples),),
        method=KnownMethod(substances, network),
    )
    return replace(result, **changes)


def troubled():
    """A clean sample, a doubtful one, one with a stranger in it, and a dead one."""
    result = made_up(
        [[1, 1, 0], [1, 0, 0], [0, 0, 1], [0, 0, 0]],
        ["thiram", "paraquat", "tricyclazole"],
        ["apple", "pear", "plum", "dead"],
        flags={
            "unknown": np.array([0, 0, 1, 0], bool),
            "no_signal": np.array([0, 0, 0, 1], bool),
            "saturated": np.zeros(4, bool),
            "ambiguous": np.arange(12).reshape(4, 3) == 3,
        },
        notes={
            "leftover_bands": np.array(["", "", "1234;987", ""], object),
            "confused_with": np.array(["", "thiram or ziram", "", ""], object),
        },
        unexplained=np.array([0.01, 0.02, 0.42, np.nan]),
    )
    result.probability[1, :2] = 0.71, 0.33
    result.amount[0, 0], result.amount_low[0, 0], result.amount_high[0, 0] = 4.321, 3.5, 5.25
    result.spectra[0].intensities[3] = np.nan
    return result


def marked_up():
    """Markup wherever a user's text can stand, on a map of 2 × 2."""
    texts = np.array(MARKUP, dtype=object)
    return made_up(
        ~np.eye(4, dtype=bool),
        MARKUP,
        MARKUP,
        network=True,
        units=MARKUP,
        flags={MARKUP[2]: np.ones(4, bool)},
        notes={"leftover_bands": texts, "confused_with": np.tile(texts, (4, 1))},
        metadata={"x": np.array([0, 1, 0, 1]), "y": np.array([0, 0, 1, 1]), MARKUP[1]: texts},
    )


def mapped(width, height, **changes):
    """Substance 0 on the left, 1 in the first rows, and 2 nowhere. x steps by 2 from 10, and y by 3."""
    y, x = np.divmod(np.arange(width * height), width)
    present = np.column_stack([x < width / 2, y < height / 3, x < 0])
    return made_up(present, metadata={"x": 10 + 2.0 * x, "y": 3.0 * y}, **changes)
