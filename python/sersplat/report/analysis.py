"""The report of an analysis, built from a stream of results in bounded memory."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice, repeat
from pathlib import Path
from typing import Any

import numpy as np

from sersplat.data.result import Result
from sersplat.data.spectra import Spectra
from sersplat.errors import InputError
from sersplat.events import progress
from sersplat.pipeline.method import Method
from sersplat.report import charts, discovery, images, page, wording
from sersplat.report.answers import answers
from sersplat.report.cards import MOST_EXPLAINED, cards
from sersplat.report.certificate import Certificate
from sersplat.report.listing import Listing
from sersplat.report.packing import pack, pack_arrays
from sersplat.report.provenance import provenance
from sersplat.report.selection import Kept, Selection
from sersplat.report.series import Series
from sersplat.report.tally import Tally

MOST_BYTES = 19_000_000
LAID_OUT = 20
MOST_MAPS = 8
MOST_IMAGES = 36
MOST_PIXELS = 2_000_000
MOST_METADATA = 12


class Report:
    """Give it each chunk of an analysis in turn, then `write`. A path that cannot be written is refused at once."""

    def __init__(self, path: Path, inputs: Sequence[Path] = (), command: str = "") -> None:
        page.check_report(path, inputs)
        self._path, self._inputs, self._command = path, inputs, command
        self._tally, self._series, self._selection = Tally(), Series(), Selection()
        self._certificate = Certificate()
        self._method: Method | None = None

    def add(self, result: Result) -> None:
        if not self._tally.samples:
            self._listing, self._method = Listing(len(result.substances)), result.method
        spectra: Iterator[tuple[Spectra, int] | None] = chain(
            ((part, place) for part in result.spectra for place in range(len(part))), repeat(None)
        )
        columns = list(result.metadata.items())[:MOST_METADATA]
        for row, (answer, source) in enumerate(zip(answers(result, self._tally.samples), spectra, strict=False)):
            self._listing.add(answer)
            if (drawn := self._selection.draw(answer)) is not None:
                spectrum = _copied(*source) if source else None
                metadata = {key: value for key, column in columns if (value := column.item(row)) == value != ""}
                self._selection.keep(Kept(answer, spectrum, metadata, drawn))
        self._tally.add(result)
        self._series.add(result)
        self._certificate.add(result)

    def write(self, failures: Sequence[str] = (), warnings: Sequence[str] = ()) -> None:
        """With a message for each file that could not be read, and the warnings of the run."""
        tally, method = self._tally, self._method
        if not tally.samples:
            raise InputError("there are no samples to report")
        kept = self._selection.best_first()
        self._listing.finish([one.answer for one in kept])
        maps, maps_left_out = self._draw_maps()
        values = {
            "tally": tally,
            "certificate": self._certificate,
            "method_name": method.file.name if method and method.file else "",
            "simulated": wording.simulation_notice(tally.simulated, tally.samples),
            "failures": failures,
            "warnings": warnings,
            "listing": self._listing,
            "learnt": discovery.section(tally.learnt) if tally.learnt and tally.learnt.misfit is not None else None,
            "maps": maps,
            "series": [(each, images.series_chart(each)) for each in islice(self._series.courses(), MOST_MAPS)],
            "maps_left_out": maps_left_out,
            "overview": [(e.title, charts.explanation_chart(e)) for e in (method.overview() if method else ())],
            "provenance": provenance(self._inputs, self._command, method),
            "most_explained": MOST_EXPLAINED,
        }
        # The fits get the room that all else leaves.
        room = MOST_BYTES - len(page.render("analysis.html", **values, cards=[], laid_out=[]).encode())
        packed, laid_out = self._fill(kept, room)
        page.write_page(
            self._path, self._inputs, page.render("analysis.html", **values, cards=packed, laid_out=laid_out)
        )

    def _fill(self, kept: list[Kept], room: int) -> tuple[list[tuple[int, str]], list[str]]:
        """The cards that fit, packed, and the first few written out. Of many, those to look at come first."""
        found = self._tally.commonest
        names = [self._tally.substances[place] for place in sorted(found)]
        colours = dict(zip(names, charts.COLOURS, strict=False)) if len(found) <= len(charts.COLOURS) else {}
        first = sorted(kept, key=lambda one: not (one.answer.flags or one.answer.doubtful))[:LAID_OUT]
        first.sort(key=lambda one: one.answer.row)
        rows = {one.answer.row for one in first}
        ordered = first + [one for one in kept if one.answer.row not in rows]
        packed: list[tuple[int, str]] = []
        laid_out: list[str] = []
        with progress("Writing the report", len(ordered)) as advance:
            for one, card in zip(ordered, cards(ordered, self._method, colours), strict=True):
                entry, shown = pack(card), one.answer.row in rows
                room -= len(entry) + 20 + shown * len(card.encode())
                if room < 0:
                    break
                packed.append((one.answer.row, entry))
                laid_out += [card] * shown
                advance(1)
        return packed, laid_out

    def _draw_maps(self) -> tuple[list[dict[str, Any]], bool]:
        """As many maps and substances as the limits allow, and whether some points are not drawn."""
        maps, names = self._tally.maps, [*map(wording.plain, self._tally.substances)]
        grids = list(islice(maps.grids(), MOST_MAPS + 1))
        drawn: list[dict[str, Any]] = []
        pixels, pictures = MOST_PIXELS, MOST_IMAGES
        for number, grid in enumerate(grids[:MOST_MAPS]):
            maps_to_come = min(len(grids), MOST_MAPS) - number
            room = max(min(pixels // grid.rows.size - 1, pictures) // maps_to_come, 4)
            if room * grid.rows.size > pixels:
                break
            places = maps.prominent(grid, without=self._tally.by_chance)
            layers = [*map(maps.substance, places[: room - 2])]
            mixed = layers[: len(images.LIGHTS)] if len(layers) > 1 else []
            if np.isfinite((unexplained := maps.unexplained()).values).any():
                layers.append(unexplained)
            pixels -= (len(layers) + 2) * grid.rows.size
            pictures -= len(layers) + 1
            positions = {"x": grid.x.tolist(), "y": grid.y.tolist(), "rows": maps.sample_rows(grid)}
            sized = {names[place]: maps.domains(grid, place) for place in places[:MOST_IMAGES]}
            drawn.append(
                {
                    "grid": grid,
                    "positions": pack_arrays(positions),
                    "composite": mixed and pack_arrays(images.composite_chart(grid, mixed)),
                    "key": [*zip(mixed, images.LIGHTS, strict=False)],
                    "images": [(layer, pack_arrays(images.map_chart(grid, layer))) for layer in layers],
                    "domains": images.domain_table(grid, sized),
                    "rarer": wording.listed([names[place] for place in places[room - 2 :]], 10),
                }
            )
        return drawn, maps.cut_short or len(drawn) < len(grids)


def _copied(part: Spectra, place: int) -> Spectra | None:
    """One spectrum that does not hold on to its chunk; None if no point of it can be used."""
    spectrum = part[[place]]
    return None if spectrum.mask.all() else spectrum
