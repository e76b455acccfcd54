"""The hit list: a library's references, ranked by how like each sample they are."""

from collections.abc import Iterator

from sersplat.condition.axis import AxisCorrection
from sersplat.data.library import Library
from sersplat.errors import InputError, UsageError
from sersplat.events import warnings_overheard
from sersplat.pipeline.inputs import Samples, as_axis, as_chunks
from sersplat.pipeline.method import Method
from sersplat.searching.hits import Hits
from sersplat.searching.index import Index
from sersplat.searching.residual import as_method, residuals

__all__ = ["Hits", "Index", "search"]

MOST_HITS = 1000


def search(
    samples: Samples,
    library: Index | Library | Samples,
    top: int = 5,
    *,
    residual_of: Method | Library | Samples | None = None,
    axis_standard: Samples | AxisCorrection | None = None,
) -> Hits:
    """The `top` substances most like each sample, best first.

    Args:
        library: To search one library many times, give `Index(library)`.
        residual_of: A method, its file or a library. What that finds in each sample is taken out first.
        axis_standard: Polystyrene, silicon, acetaminophen or cyclohexane, measured with the samples.
    """
    with warnings_overheard() as said:
        parts = list(searched(samples, library, top, residual_of, axis_standard))
    return Hits.concat(parts, tuple(said))


def searched(
    samples: Samples,
    library: Index | Library | Samples,
    top: int,
    residual_of: Method | Library | Samples | None,
    axis_standard: Samples | AxisCorrection | None,
) -> Iterator[Hits]:
    """As `search`, chunk by chunk."""
    if not 1 <= top <= MOST_HITS:
        raise UsageError(f"top must be from 1 to {MOST_HITS:,}, not {top!r}")
    axis = None if axis_standard is None else as_axis(axis_standard)
    index = library if isinstance(library, Index) else Index(library)
    inputs, empty = (*index.sources, *(axis.sources if axis else ())), True
    if residual_of is None:
        chunks = as_chunks(samples)
        parts = (Hits.of(index, some, top, inputs) for some in index.conditioned(map(axis, chunks) if axis else chunks))
    else:
        method = as_method(residual_of)
        inputs += method.inputs
        parts = (Hits.of(index, some, top, inputs, found) for some, found in residuals(method, samples, axis))
    for part in parts:
        empty = False
        yield part
    if empty:
        raise InputError("there are no spectra to search for")
