"""The whole flow in one call: learn from a run, train a method, and analyse."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from sersplat.cluster import connected
from sersplat.condition.acquisition import Assumed
from sersplat.condition.axis import AxisCorrection
from sersplat.data.backends import FilePath, PluginOptions
from sersplat.data.discovery import Discovery
from sersplat.data.library import Library
from sersplat.data.limits import Limits
from sersplat.data.mixtures import Mixtures
from sersplat.data.result import Result
from sersplat.data.spectra import Spectra
from sersplat.errors import UsageError
from sersplat.learn.neighbours import with_neighbours
from sersplat.learn.replay import Run
from sersplat.learn.resolve import MOST_COMPONENTS
from sersplat.learn.training import discovered, learnt_method, plain_method
from sersplat.pipeline.inputs import Samples, as_axis, as_chunks, as_library
from sersplat.pipeline.method import Method, collected, train_method
from sersplat.pipeline.settings import Settings, as_settings
from sersplat.pipeline.trained import Recipe
from sersplat.plugin.kinds import Chain


def train(
    library: Library | Samples | None = None,
    plugins: Chain = (),
    *,
    options: PluginOptions | None = None,
    config: FilePath | Settings | None = None,
    standards: Mixtures | None = None,
    validation: Mixtures | None = None,
    axis_standard: Samples | AxisCorrection | None = None,
    samples: Samples | None = None,
    seed: int | None = None,
    audit: bool | str | None = None,
    device: str = "auto",
    cache: bool = True,
) -> Method:
    """Make a method from references, from known mixtures, or from both.

    Args:
        plugins: Of any kind, each a name or `{"name": ..., option: value}`. Places left open take defaults.
        options: `{plugin: {option: value}}`.
        config: A TOML file with `plugins`, `seed`, `audit` and a table for each plugin; the arguments take over.
        standards: Known mixtures that calibrate amounts.
        validation: Known mixtures on which a network's checkpoint is chosen.
        axis_standard: Polystyrene, silicon, acetaminophen or cyclohexane, as the samples' instrument gives it. It
            sets the axis of the known mixtures and of every sample, and not that of the references.
        samples: A run to learn from: its axis offset, and the components that the library lacks.
        audit: The model that checks the calls of any other: by default `unmix`, and none if false.
        device: `auto`, `cpu` or `cuda`.
        cache: Whether a slow training is kept, reused and resumed.
    """
    settings = as_settings(config).updated(plugins, options, seed, audit)
    axis = None if axis_standard is None else as_axis(axis_standard)
    if axis:
        standards, validation = (
            known and replace(known, spectra=axis(known.spectra)) for known in (standards, validation)
        )
    recipe = Recipe(as_library(library), settings, standards, validation)
    if samples is None:
        return replace(train_method(recipe, device, cache), axis=axis)
    chunks = as_chunks(samples)
    return replace(learnt_method(map(axis, chunks) if axis else chunks, recipe, device, cache), axis=axis)


def discover(samples: Samples, library: Library | Samples | None = None, *, components: int | None = None) -> Discovery:
    """The components that recur in a run and are not in the library; with no library, all of them.

    `components` fixes their number, in place of letting the run decide.
    """
    if components is not None and not (isinstance(components, int | np.integer) and 1 <= components <= MOST_COMPONENTS):
        raise UsageError(f"the number of components must be 1 to {MOST_COMPONENTS}, not {components!r}")
    recipe = Recipe(as_library(library), Settings())
    return discovered(as_chunks(samples), recipe, plain_method(recipe, "auto"), components)


def analyze(
    samples: Samples, library: Library | Samples | None = None, plugins: Chain = (), **how: Any
) -> Result[Method]:
    """Learn from the run, train, and analyse it. With no library, the run is resolved by itself.

    Further arguments are those of `stream`.
    """
    return collected(stream(samples, library, plugins, **how), None if how.get("group_by") else samples)


def stream(
    samples: Samples,
    library: Library | Samples | None = None,
    plugins: Chain = (),
    *,
    group_by: str | None = None,
    dilution: float | None = None,
    assume: Assumed | None = None,
    limits: Limits | FilePath | None = None,
    scheduler: Any = None,
    **training: Any,
) -> Iterator[Result[Method]]:
    """As `analyze`, a result for each chunk. The arguments are those of `Method.stream` and of `train`."""
    with connected(scheduler) as client:
        run = Run(samples, locate=group_by == "folder")
        method = train(library, plugins, samples=run.first(), **training)
        results = method.stream(
            run.samples(), group_by=group_by, dilution=dilution, assume=assume, limits=limits, scheduler=client
        )
        yield from (
            results if group_by else with_neighbours(results, samples.shape if isinstance(samples, Spectra) else ())
        )
