"""`sersplat train`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from sersplat.cli import options as o
from sersplat.cli.messages import say
from sersplat.errors import UsageError


def train(
    output: Annotated[Path, Option("--output", "-o", metavar="FILE.sersplat", help="The method file to write.")],
    library: o.LibraryPaths = None,
    method: Annotated[
        Path | None, Option("--method", "-m", metavar="FILE", help="Refit this method, from what it holds.")
    ] = None,
    plugin: o.Plugins = None,
    config: o.Config = None,
    assignments: o.Assignments = None,
    standards: o.Standards = None,
    amounts: o.Amounts = None,
    validation: Annotated[
        list[Path] | None, Option(metavar="SPECTRA", help="Known mixtures to choose a checkpoint on. Needs --truth.")
    ] = None,
    truth: Annotated[Path | None, Option(metavar="TABLE", help="What is in each validation sample.")] = None,
    axis_standard: o.AxisStandard = None,
    samples: Annotated[
        list[Path] | None, Option(metavar="SPECTRA", help="A run to learn from: its axis, and what the library lacks.")
    ] = None,
    report: Annotated[
        Path | None, Option(metavar="FILE.html", help="Also write the validation of the amounts, to sign and file.")
    ] = None,
    laser: o.Laser = None,
    seed: o.Seed = None,
    device: o.Device = "auto",
    threads: o.Threads = None,
) -> None:
    """Make a method: one file with settings, references, weights and calibration.

    \b
    Examples:
      sersplat train --library library.csv --plugin two_stage --output pesticides.sersplat
      sersplat train --library library.csv --standards standards.csv --amounts amounts.csv --output m.sersplat
      sersplat train --standards standards.csv --amounts amounts.csv --output m.sersplat --report validation.html
    """
    from sersplat import api
    from sersplat.cli.deliver import check_apart, command_line
    from sersplat.cli.display import show_learnt, show_validation
    from sersplat.files.outputs import output_path
    from sersplat.pipeline.method import Method
    from sersplat.pipeline.method_file import load_method, with_checks, write_method

    files = [library, standards, amounts, validation, truth, samples, axis_standard, config]
    if method and any([*files, plugin, assignments, seed is not None]):
        raise UsageError("--method refits a method from what it holds: give nothing else but --output and --report")
    if not (library or standards or samples or method):
        raise UsageError("give --library PATH, --samples SPECTRA, or --standards SPECTRA with --amounts TABLE")
    settings = o.read_settings(plugin, config, assignments, seed)
    o.use_threads(threads)
    inputs = o.given(library, method, config, standards, amounts, validation, truth, samples, axis_standard)
    if report:
        from sersplat.report.page import check_report

        check_apart(output, report)
        check_report(report, inputs)
    with output_path(output, inputs) as temporary:
        if method:
            trained = Method.of(load_method(method, device)).refit(device)
        else:
            trained = api.train(
                o.read_library(library, settings, laser),
                config=settings,
                standards=o.read_known(standards, amounts, "--standards and --amounts", settings, laser),
                validation=o.read_known(validation, truth, "--validation and --truth", settings, laser),
                axis_standard=o.read_axis(axis_standard, settings, laser),
                samples=o.open_source(samples, settings, laser) if samples else None,
                device=device,
            )
        write_method(with_checks(trained), temporary)
    show_learnt(trained.learnt, always=True)
    say("note", f"wrote a method for {len(trained.substances):,} substance(s) to {output}")
    if not (report or trained.quantifier.held_out()):
        return
    validated = trained.validate()
    show_validation(validated)
    if report:
        from sersplat.report.validation import save_validation

        # The method file is among the hashes, so that the report names the one that it validates.
        save_validation(validated, report, [*inputs, output], command_line())
        say("note", f"wrote the validation to {report}")
