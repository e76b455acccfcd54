"""Learning from a run, and training a method on what was learnt."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from threadpoolctl import threadpool_limits

from sersplat.condition.damage import screen
from sersplat.data.discovery import Component, Discovery
from sersplat.data.spectra import Floats, Spectra, sources_of
from sersplat.errors import InputError
from sersplat.events import Warned, listening, progress, warn
from sersplat.learn.pool import Pool, pooled
from sersplat.learn.recovery import recovered
from sersplat.learn.trial import TRIED, Trial, judged
from sersplat.pipeline.chain import Preprocessing
from sersplat.pipeline.conditioning import Conditioning
from sersplat.pipeline.counts import counted
from sersplat.pipeline.method import Method, train_method
from sersplat.pipeline.plan import Plan
from sersplat.pipeline.settings import DESPIKE, Settings
from sersplat.pipeline.trained import Recipe

CACHED_VALUES = 1 << 18
"""So many intensities at a time stay in the processor's cache through every step of the pass."""


def discovered(chunks: Iterable[Spectra], recipe: Recipe, method: Method | None, components: int | None) -> Discovery:
    """`method` was trained on the recipe's references, if it has any."""
    pool, found = _surveyed(chunks, recipe, method, components)
    if not (method and found.components) or components:
        return found
    with listening(lambda _: None, Warned):
        return Trial.of(pool, method, found, train_method).mended(found.components).learnt or found


def _surveyed(
    chunks: Iterable[Spectra], recipe: Recipe, method: Method | None, components: int | None
) -> tuple[Pool, Discovery]:
    if method:
        library, conditioning = method.library, method.plan.conditioning
    else:
        library = recipe.library
        conditioning = Conditioning(Settings().choose(DESPIKE), Preprocessing(()), library)
    read: dict[int, Spectra] = {}

    def cleaned(spectra: Spectra) -> Spectra:
        return conditioning.despiked(screen(spectra))

    def run() -> Iterable[Spectra]:
        with progress("Learning from the run") as advance:
            for chunk in chunks:
                read.setdefault(id(chunk.sources), chunk[[]])
                yield from map(cleaned, chunk.chunks(max(16, CACHED_VALUES // len(chunk.shifts))))
                advance(len(chunk))

    def opinion(spectra: Spectra) -> Floats:
        assert method
        with listening(lambda _: None, Warned):
            return method.judge(spectra).probability

    pool = pooled(run())
    if not pool.total:
        raise InputError("there are no spectra to analyse")
    standards = cleaned(recipe.standards.spectra) if recipe.standards else None
    # One thread adds in one order, so that the number of cores changes nothing.
    with threadpool_limits(1, "blas"):
        found = recovered(pool, library.map(cleaned), opinion if method else None, standards, components)
    return pool, replace(found, inputs=sources_of([*read.values(), *library.parts]))


def plain_method(recipe: Recipe, device: str) -> Method | None:
    """Trained on the references alone; with the default plugins, if the recipe's own are slow to train."""
    if not (recipe.library.substances or recipe.standards):
        return None
    with listening(lambda _: None, Warned):
        return train_method(replace(recipe, settings=Settings()) if _is_slow(recipe) else recipe, device)


def learnt_method(chunks: Iterable[Spectra], recipe: Recipe, device: str, cached: bool) -> Method:
    plain = plain_method(recipe, device)
    pool, learnt = _surveyed(chunks, recipe, plain, None)
    if not plain:
        if not learnt.components:
            raise InputError(
                f"nothing recurs in the {learnt.spectra:,} spectra given, so they cannot be resolved by themselves: "
                "give references with --library"
            )
        return train_method(replace(recipe, learnt=learnt), device, cached)
    with listening(lambda _: None, Warned):
        method, notices = _tried(pool, plain, learnt, _is_slow(recipe), device)
    if _is_slow(recipe):
        assert method.recipe
        method = train_method(replace(method.recipe, settings=recipe.settings), device, cached)
    else:
        method, notices = _with_counts(method, pool), [*method.notices, *notices]
    for notice in notices:
        warn(notice)
    return replace(method, notices=tuple(dict.fromkeys([*method.notices, *notices])))


def _tried(pool: Pool, plain: Method, learnt: Discovery, slow: bool, device: str) -> tuple[Method, list[str]]:
    """The method with the components that are to be fitted, and a notice of each that gets no rows."""
    if not learnt.components:
        return plain.knowing(learnt), []
    trial = Trial.of(pool, plain, learnt, partial(train_method, device=device))
    method, blank = trial.with_blank(trial.mended(learnt.components))
    if blank:
        return method, [_notice(blank, "It is fitted as the blank")]
    # A further substance changes all of a network's answers, also for the samples that lack it.
    if slow and not trial.changes_calls(method):
        fate = "It changes hardly any call, so the model is trained without it"
        return trial.plain, [_notice(each, fate) for each in learnt.components]
    return method, []


def _notice(component: Component, fate: str) -> str:
    bands = ", ".join(f"{shift:.0f}" for shift in component.bands[:5])
    where = f", with bands at {bands} cm⁻¹" if bands else ""
    return f"the run holds something that the library lacks{where}. {fate}: `sersplat discover` gives its spectrum"


def _with_counts(method: Method, pool: Pool) -> Method:
    assert method.learnt
    if method.learnt.misfit is None:  # too small a run
        return method
    with listening(lambda _: None, Warned):
        probability = judged(method, pool.drawn(TRIED)).probability
    return method.knowing(replace(method.learnt, counts=counted(probability, method.plan.unknowns)))


def _is_slow(recipe: Recipe) -> bool:
    return any(stage.plugin.slow for stage in Plan.of(recipe.settings, recipe.library).stages.values())
