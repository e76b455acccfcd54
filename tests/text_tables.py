"""Spectra written as text, in each layout and dialect that people use."""

import random
from dataclasses import dataclass

import numpy as np

import sersplat

SHIFTS = np.round(400 + 2.1 * np.arange(60) - 0.004 * np.arange(60) ** 2, 2)
LAYOUTS = ["pair", "columns", "xy pairs", "rows", "matrix", "long", "long bare", "melted"]
NAMES = ["007", "1e5", "NA", "10 µM", "café, crème", 'a "b"', "x;y", "1,2-diol", "well A1", "#4", "1.50", "-", "été"]


def intensities(count, points=60, seed=0):
    rng = np.random.default_rng(seed)
    band = 4000 * np.exp(-(((np.arange(points) - points / 2) / 3) ** 2))
    return np.round(rng.uniform(0.5, 2, (count, 1)) * band + rng.normal(100, 60, (count, points)), 2)


def lines(rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def pair(values, shifts=SHIFTS, separator=","):
    return lines(zip(shifts, values, strict=True), separator)


def write(path, text, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


def read_text(folder, text, name="spectra.txt", encoding="utf-8", **options):
    return sersplat.read(write(folder / name, text, encoding), **options)


def cells(layout, names, shifts, values):
    """The rows of a table. Numbers are floats, and text is text."""
    shifts, values = list(shifts), values.tolist()
    places = [(10.5 * (n % 2), -3.25 * (n // 2)) for n in range(len(values))]
    points = [(n, *point) for n, row in enumerate(values) for point in zip(shifts, row, strict=True)]
    return {
        "pair": [["Raman shift (cm-1)", "Intensity"], *zip(shifts, values[0], strict=True)],
        "columns": [["Wavenumber", *names], *zip(shifts, *values, strict=True)],
        "xy pairs": [
            [label for name in names for label in ("Shift", name)],
            *zip(*(column for row in values for column in (shifts, row)), strict=True),
        ],
        "rows": [["Sample", *shifts], *([name, *row] for name, row in zip(names, values, strict=True))],
        "matrix": [["", "", *shifts], *([*place, *row] for place, row in zip(places, values, strict=True))],
        "long": [["sample", "shift", "intensity"], *([names[n], *point] for n, *point in points)],
        "long bare": [[*places[n], *point] for n, *point in points],
        "melted": [
            ["sample", "shift", "value"],
            *([names[n], *point] for n, *point in sorted(points, key=lambda point: shifts.index(point[1]))),
        ],
    }[layout]


@dataclass
class Dialect:
    separator: str = ","
    mark: str = "."
    style: str = "{!r}"
    missing: str = ""
    newline: str = "\n"
    encoding: str = "utf-8"
    quote_all: bool = False
    trailing: bool = False
    above: str = ""
    below: str = ""

    @classmethod
    def draw(cls, rng: random.Random):
        separator = rng.choice([",", ", ", ";", "\t", "|", " ", "   "])
        return cls(
            separator,
            mark=rng.choice(".,"),
            style=rng.choice(["{!r}", "{:.2f}", "{:.4f}", "{:.7E}"]),
            missing=rng.choice(["NA", "nan", "#N/A"] + [""] * bool(separator.strip(" "))),
            newline=rng.choice(["\n", "\r\n", "\r", "\n\n"]),
            encoding=rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
            quote_all=rng.random() < 0.15,
            trailing=rng.random() < 0.2,
            above=rng.choice(["", "", "Spectra of 3 May, run 2\n\n", "# Grating: 1200\n# Objective: 50x\n", "sep=;\n"]),
            below=rng.choice(["", "", "\n\n", ">>>>>End Spectral Data<<<<<\n"]),
        )

    def cell(self, value):
        if isinstance(value, str):
            text = value
        else:
            text = self.missing if np.isnan(value) else self.style.format(float(value)).replace(".", self.mark)
        splits = self.separator[0] in text or '"' in text or (not text and not self.separator.strip(" "))
        return '"' + text.replace('"', '""') + '"' if self.quote_all or splits else text

    def dump(self, rows):
        table = "".join(
            self.separator.join(map(self.cell, row)) + self.separator * self.trailing + "\n" for row in rows
        )
        return (self.above + table + self.below).replace("\n", self.newline).encode(self.encoding)
