"""From a library and settings to a method."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from sersplat.condition.acquisition import Acquisition
from sersplat.condition.damage import screen
from sersplat.condition.scale import Scale
from sersplat.data.evidence import Signals
from sersplat.data.library import BLANK, Library, name_key
from sersplat.data.mixtures import Mixtures
from sersplat.data.spectra import Bools, Spectra
from sersplat.errors import InputError, SersplatError
from sersplat.events import warn, warnings_overheard
from sersplat.pipeline.cache import cache_folder, cache_key, content_hash
from sersplat.pipeline.estimate import completed
from sersplat.pipeline.identity import identify
from sersplat.pipeline.method_file import load_method, write_method
from sersplat.pipeline.plan import Plan, Stage
from sersplat.pipeline.settings import DEFAULT_SIMULATOR, Settings
from sersplat.pipeline.trained import Recipe, Trained
from sersplat.plugin.atomic import atomic_path
from sersplat.plugin.training import Training
from sersplat.references.curation import curated

View = Callable[[Spectra], Spectra]
BLANK_CALIBRANTS = 60
"""So many calibrants are enough to show how steady the blank is."""


def trained_on(recipe: Recipe, device: str, cached: bool) -> Trained:
    with warnings_overheard() as said:
        method = _trained(recipe, device, cached)
    method = replace(method, notices=tuple(said))
    return method.knowing(recipe.learnt) if recipe.learnt else method


def _trained(recipe: Recipe, device: str, cached: bool) -> Trained:
    settings, standards, validation = recipe.settings, recipe.standards, recipe.validation
    provenance = {
        "sersplat": version("sersplat"),
        "seed": settings.seed,
        "library": content_hash(recipe.library.parts),
        "standards": standards and content_hash([standards.spectra], standards.substances, standards.amounts),
        "validation": validation and content_hash([validation.spectra], validation.substances, validation.amounts),
    }
    recovered = recipe.learnt.library.parts if recipe.learnt else ()
    provenance |= {"recovered": content_hash(recovered)} if recovered else {}
    references, alternatives = curated(recipe.library, standards.spectra if standards else None)
    calibrants = [screen(standards.spectra)] if standards else _calibrants(references)
    acquisition = Acquisition.of(calibrants or references.parts)
    standards, validation = (_screened(known, acquisition) for known in (standards, validation))
    given = len(references.parts)
    references = _completed(references.map(acquisition.scaled), standards, recovered)
    library = Library(*recipe.library.parts, *references.parts[given:]).ordered(references.substances)
    plan = Plan.of(settings, library, standards)
    plan.check_used(settings)
    plan.use(device)
    plan = replace(plan, conditioning=replace(plan.conditioning, acquisition=acquisition))
    method = Trained(library, plan, provenance, recipe)
    for known in filter(None, (standards, validation)):
        method.check_range(known.spectra)
    material = {
        "library": references,
        "alternatives": alternatives,
        "standards": standards and standards.over(library.substances),
        "validation": validation and validation.over(library.substances),
    }

    def fit(scratch: Path | None) -> Trained:
        _fit(plan, settings, device, scratch, material)
        return replace(method, plan=_with_scale(plan, references, calibrants, bool(standards)))

    if cached and any(stage.plugin.slow for stage in plan.stages.values()):
        key = cache_key(plan, provenance, [settings.options, standards and standards.unit])
        return replace(_through_cache(key, fit, device), library=library, recipe=recipe, checks=None)
    return fit(None)


def _calibrants(library: Library) -> list[Spectra]:
    """The references that state an amount."""
    stated = [part for part in library.parts if "amount" in part.metadata]
    held = ([cell == cell and cell not in ("", 0) for cell in part.metadata["amount"].tolist()] for part in stated)
    return [_those(part, rows) for part, rows in zip(stated, held, strict=True) if any(rows)]


def _those(spectra: Spectra, wanted: Sequence[bool] | Bools) -> Spectra:
    """Without a copy if all are wanted: a library may fill half the memory."""
    return spectra if all(wanted) else spectra[wanted]


def _with_scale(plan: Plan, references: Library, calibrants: list[Spectra], standards: bool) -> Plan:
    """With what the calibrants show of the scale that samples must be on."""
    conditioning, count = plan.conditioning, len(references.substances)
    acquisition = conditioning.acquisition
    blanks = [some for part in references.parts if (some := part[[name_key(n) == BLANK for n in part.names]])]
    blank_signals = None
    if calibrants and blanks and not any("estimated" in part.metadata for part in blanks):
        step = -(-sum(map(len, calibrants)) // BLANK_CALIBRANTS)
        found = [identify(plan, conditioning(part[::step]), count).signals for part in calibrants]
        if held := [signals.blank for signals in found if signals and signals.blank is not None]:
            blank_signals = np.concatenate(held)
    alive = [chunk for part in calibrants for chunk in _those(part, ~part.flags["no_signal"]).chunks(1024)]
    scale = Scale.of(alive, [*map(acquisition.scaled, alive)], blanks, blank_signals)
    # Standards that are all normalised alike can still calibrate.
    if scale.normalised and not standards:
        conflict = "each reference is normalised to a scale of its own: give them as they were measured"
        acquisition = replace(acquisition, conflict=conflict)
    return replace(plan, conditioning=replace(conditioning, scale=scale, acquisition=acquisition))


def train_simulator(library: Library, settings: Settings, standards: Mixtures | None, device: str) -> Any:
    """The last simulator named, fitted on those before it."""
    library = _completed(curated(library)[0], standards)
    choices = settings.named("simulator") or [settings.choose(DEFAULT_SIMULATOR)]
    settings.check_used([*choices, settings.choose(DEFAULT_SIMULATOR)])
    stages = [Stage.of(choice, settings, library) for choice in choices]
    given = {"library": library, "standards": standards and standards.over(library.substances)}
    return _fit_simulators(stages, settings, device, None, given)()


def _screened(known: Mixtures | None, acquisition: Acquisition) -> Mixtures | None:
    if known is None:
        return None
    spectra = acquisition.scaled(screen(known.spectra))
    alive = ~np.all(spectra.mask, axis=1)
    if not alive.any():
        raise InputError("none of the known mixtures holds a signal: check their file")
    return replace(known, spectra=spectra[alive], amounts=known.amounts[alive])


def _completed(library: Library, standards: Mixtures | None, recovered: Sequence[Spectra] = ()) -> Library:
    library = completed(library, standards) if standards else library
    if recovered:
        names = [*library.substances, *Library(*recovered).substances]
        library = Library(*library.parts, *map(screen, recovered)).ordered(names)
    if not library.substances:
        raise InputError("the library holds no substance: give references with --library, or --standards and --amounts")
    return library


def _fit(plan: Plan, settings: Settings, device: str, scratch: Path | None, given: dict[str, Any]) -> None:
    def measure(spectra: Spectra, present: Bools | None = None) -> Signals | None:
        return identify(plan, plan.conditioning(spectra), len(given["library"].substances), present).signals

    simulator = _fit_simulators(plan.simulators, settings, device, scratch, given)
    for place, stage in plan.stages.items():
        if stage not in plan.simulators:
            material = given | {"view": _after(plan.conditioning.cleaned, stage.view)}
            material |= {"measure": measure} if stage is plan.quantifier else {}
            _fit_stage(stage, simulator, settings, scratch and scratch / place, material)


def _after(first: View, second: View) -> View:
    return lambda spectra: second(first(spectra))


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
    material: dict[str, Any] = {"view": stage.view} | given
    stage.plugin.fit(Training(simulator=simulator, seed=settings.seed, scratch=scratch, **material))
    return lambda: stage.plugin


def _through_cache(key: str, fit: Callable[[Path | None], Trained], device: str) -> Trained:
    """The cache only saves time: whatever is wrong with it, the method is trained afresh."""
    stored, scratch = cache_folder() / f"{key}.sersplat", cache_folder() / key
    with suppress(SersplatError):
        method = load_method(stored, device)
        for notice in method.notices:
            warn(notice)
        return method
    try:
        scratch.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        warn(f"the trained method will not be kept ({error}): set SERSPLAT_CACHE to a folder that you can write to")
        return fit(None)
    with warnings_overheard() as said:
        method = fit(scratch)
    with suppress(SersplatError, OSError), atomic_path(stored) as temporary:
        write_method(replace(method, notices=tuple(said)), temporary)
    with suppress(OSError):
        # The folders and hidden files stay: another run of the same training may be writing there.
        for checkpoint in scratch.glob("*/[!.]*"):
            checkpoint.unlink()
    return method
