"""`sersplat demo`."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument

from sersplat.cli.messages import say


def demo(
    folder: Annotated[Path, Argument(metavar="DIR", help="Where the example files go.")] = Path("sersplat-demo"),
) -> None:
    """Simulate three pesticides, analyse their mixtures beside the truth, and write a report.

    \b
    Example:
      sersplat demo
    """
    import sersplat
    from sersplat import demo as pesticides
    from sersplat.cli.display import show_beside_truth
    from sersplat.cli.simulate import check_ours, write_simulated
    from sersplat.files.spectra_table import write_spectra
    from sersplat.report import save_report

    check_ours(folder, "library.csv", "result.csv", "report.html")
    write_simulated(pesticides.samples(per_class=2, blanks=1), folder)
    write_spectra(folder / "library.csv", pesticides.library().parts, label="substance")
    say("note", "these spectra of paraquat, thiram and tricyclazole are simulated from published band positions")
    inputs = [folder / "samples.csv", folder / "library.csv"]
    result = sersplat.analyze(inputs[0], inputs[1])
    result.save(folder / "result.csv", all=True)
    show_beside_truth(result, sersplat.evaluate(result, folder / "truth.csv"))
    save_report(result, folder / "report.html", inputs)
    say("note", f"open {folder / 'report.html'} in a browser to see each fit")
    again = shlex.join(["sersplat", "analyze", str(inputs[0]), "--library", str(inputs[1])])
    say("note", f"to do it yourself: {again}")
