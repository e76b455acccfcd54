"""From a library and settings to a method."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

import sersplat
from sersplat.data.library import Library
from sersplat.data.mixtures import Mixtures
from sersplat.errors import InputError, SersplatError
from sersplat.events import warn
from sersplat.pipeline.acquisition import Acquisition
from sersplat.pipeline.cache import cache_folder, cache_key, content_hash
from sersplat.pipeline.damage import screen
from sersplat.pipeline.estimate import completed
from sersplat.pipeline.method import Method
from sersplat.pipeline.plan import Plan, Stage
from sersplat.pipeline.settings import DEFAULT_SIMULATOR, Settings
from sersplat.plugin.training import Training


def train_method(
    library: Library,
    settings: Settings,
    standards: Mixtures | None = None,
    validation: Mixtures | None = None,
    device: str = "auto",
    cached: bool = True,
) -> Method:
    provenance = {
        "sersplat": sersplat.__version__,
        "seed": settings.seed,
        "library": content_hash(library.parts),
        "standards": standards and content_hash([standards.spectra], standards.substances, standards.amounts),
        "validation": validation and content_hash([validation.spectra], validation.substances, validation.amounts),
    }
    acquisition = Acquisition.of([standards.spectra] if standards else library.parts)
    standards, validation = (_screened(known, acquisition) for known in (standards, validation))
    library = _completed(library, standards)
    plan = Plan.of(settings, library)
    plan.check_used(settings)
    plan.use(device)
    method = Method(library, plan, acquisition, provenance)
    for known in filter(None, (standards, validation)):
        method.check_range(known.spectra)
    fit = partial(
        _fit,
        plan,
        settings,
        device,
        library=usable(library.map(lambda part: acquisition.scaled(screen(part)))),
        standards=standards and standards.over(library.substances),
        validation=validation and validation.over(library.substances),
    )
    if cached and any(stage.plugin.slow for stage in plan.stages.values()):
        return _through_cache(
            method, cache_key(plan, provenance, [settings.options, standards and standards.unit]), fit, device
        )
    fit(None)
    return method


def train_simulator(library: Library, settings: Settings, standards: Mixtures | None, device: str) -> Any:
    """The last simulator named, fitted on those before it."""
    library = usable(_completed(library, standards).map(screen))
    choices = settings.named("simulator") or [settings.choose(DEFAULT_SIMULATOR)]
    settings.check_used([*choices, settings.choose(DEFAULT_SIMULATOR)])
    stages = [Stage.of(choice, settings, library) for choice in choices]
    given = {"library": library, "standards": standards and standards.over(library.substances)}
    return _fit_simulators(stages, settings, device, None, given)()


def usable(library: Library) -> Library:
    """Without the references that hold no signal, in the same order of substances."""
    if not any(part.mask.all(axis=1).any() for part in library.parts):
        return library
    kept = library.map(lambda part: part[~np.all(part.mask, axis=1)])
    if None in (places := kept.places(library.substances)):
        lost = library.substances[places.index(None)]
        raise InputError(
            f"no reference of {lost!r} holds a signal (all zero, constant or missing): replace or remove it"
        )
    warn(f"{len(library.labels) - len(kept.labels)} references hold no signal and are left out")
    return kept.ordered(library.substances)


def _screened(known: Mixtures | None, acquisition: Acquisition) -> Mixtures | None:
    if known is None:
        return None
    spectra = acquisition.scaled(screen(known.spectra))
    alive = ~np.all(spectra.mask, axis=1)
    if not alive.any():
        raise InputError("none of the known mixtures holds a signal: check their file")
    return replace(known, spectra=spectra[alive], amounts=known.amounts[alive])


def _completed(library: Library, standards: Mixtures | None) -> Library:
    library = completed(library, standards) if standards else library
    if not library.substances:
        raise InputError("the library holds no substance: give references with --library, or --standards and --amounts")
    return library


def _fit(plan: Plan, settings: Settings, device: str, scratch: Path | None, **given: Any) -> None:
    simulator = _fit_simulators(plan.simulators, settings, device, scratch, given)
    for place, stage in plan.stages.items():
        if stage not in plan.simulators:
            _fit_stage(stage, simulator, settings, scratch and scratch / place, given)


def _fit_simulators(
    stages: Sequence[Stage], settings: Settings, device: str, scratch: Path | None, given: dict[str, Any]
) -> Callable[[], Any]:
    """Each learns from the one before it. The default, before them all, is fitted only if it is asked for."""

    @cache
    def default() -> Any:
        stage = Stage.of(settings.choose(DEFAULT_SIMULATOR), settings, given["library"])
        return _fit_stage(stage, default, settings, None, given)()

    source: Callable[[], Any] = default
    for place, stage in enumerate(stages):
        stage.plugin.device = device
        source = _fit_stage(stage, source, settings, scratch and scratch / f"simulator{place}", given)
    return source


def _fit_stage(
    stage: Stage, simulator: Callable[[], Any], settings: Settings, scratch: Path | None, given: dict[str, Any]
) -> Callable[[], Any]:
    if scratch and stage.plugin.slow:
        scratch.mkdir(parents=True, exist_ok=True)
    stage.plugin.fit(Training(view=stage.view, simulator=simulator, seed=settings.seed, scratch=scratch, **given))
    return lambda: stage.plugin


def _through_cache(method: Method, key: str, fit: Callable[[Path | None], None], device: str) -> Method:
    """The cache only saves time: whatever is wrong with it, the method is trained afresh."""
    stored, scratch = cache_folder() / f"{key}.sersplat", cache_folder() / key
    with suppress(SersplatError):
        return Method.load(stored, device)
    try:
        scratch.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        warn(f"the trained method will not be kept ({error}): set SERSPLAT_CACHE to a folder that you can write to")
        fit(None)
        return method
    fit(scratch)
    with suppress(SersplatError, OSError):
        method.save(stored)
        # The folders and hidden files stay: another run of the same training may be writing there.
        for checkpoint in scratch.glob("*/[!.]*"):
            checkpoint.unlink()
    return method
