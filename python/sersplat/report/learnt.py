"""What was learnt from a run, in words: the same in the terminal and the report."""

from sersplat.data.discovery import Component, Discovery
from sersplat.report import wording
from sersplat.report.wording import Table, counted


def headline(learnt: Discovery) -> str:
    run = counted(learnt.spectra, "spectrum", "spectra")
    if learnt.misfit is None:
        return f"{run}: too few, or with too little range in common, to learn from"
    return f"{run}: recovered {counted(len(learnt.components), 'component') if learnt.components else 'no component'}"


def remarks(learnt: Discovery) -> list[str]:
    said = []
    if learnt.correction:
        way = "above" if learnt.correction > 0 else "below"
        said.append(f"The run's axis reads {abs(learnt.correction):g} cm⁻¹ {way} the library's, and was corrected.")
    elif learnt.offset is not None:
        said.append(f"The run's axis agrees with the library's (offset {learnt.offset:+g} cm⁻¹).")
    if learnt.misfit is not None:
        said.append(f"The ordinary misfit is {wording.percent(learnt.misfit)} of a spectrum's bands.")
    return said


def component_table(learnt: Discovery) -> Table:
    header = ["component", "clearly in", "bands (cm⁻¹)", "nearest in the library", "remarks"]
    return Table("Recovered from the run", header, [*map(_row, learnt.components)], ("clearly in",))


def _row(component: Component) -> list[str]:
    shared = ["in nearly every sample: perhaps a matrix, solvent or substrate"] * component.shared
    return [
        component.name,
        f"{component.samples:,}",
        wording.bands(component.bands),
        ", ".join(f"{wording.plain(name)} ({cosine:.2f})" for name, cosine in component.nearest),
        wording.plain("; ".join([*shared, *component.caveats]), 1000),
    ]
