"""Where the results of `analyze` go."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

from sersplat.cli.messages import say
from sersplat.data.result import Result


def deliver(
    results: Iterable[Result], output: Path | None, report: Path | None, all: bool, inputs: Sequence[Path]
) -> None:
    """Pass each chunk to the terminal or the file, and to the report."""
    from sersplat.files.tables import write_table
    from sersplat.plugin.progress import progress

    samples = 0

    def counted() -> Iterator[Result]:
        nonlocal samples
        chunks = iter(results)
        # Training has its own bars, and is over when the first chunk comes.
        first = next(chunks)
        with progress("Analysing") as advance:
            for result in chain([first], chunks):
                samples += len(result)
                advance(len(result))
                yield result

    if output:
        write_table(output, (result.columns(all) for result in counted()), inputs)
        say("note", f"wrote {samples:,} sample(s) to {output}")
    else:
        from sersplat.cli.display import show_results

        show_results(counted(), all)
