"""A trained method: spectra in, results out."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from sersplat.condition.acquisition import Assumed, assume
from sersplat.condition.axis import AxisCorrection
from sersplat.data.discovery import Discovery
from sersplat.data.explanation import Explanation, Fit
from sersplat.data.library import Library
from sersplat.data.limits import Limits
from sersplat.data.mixtures import Mixtures
from sersplat.data.result import Result
from sersplat.data.spectra import Bools, Spectra, sources_of
from sersplat.data.validation import Validation
from sersplat.errors import InputError, SersplatError, UsageError
from sersplat.events import Unreadable, Warned, emit, listening, warn, warnings_overheard
from sersplat.files.limits import read_limits
from sersplat.pipeline.checks import Checks
from sersplat.pipeline.diagnosis import diagnosed
from sersplat.pipeline.inputs import Reading, Samples, as_axis, as_chunks
from sersplat.pipeline.judging import judge
from sersplat.pipeline.plan import Plan
from sersplat.pipeline.settings import Settings
from sersplat.pipeline.validation import performances
from sersplat.pipeline.verdicts import check_limits, with_verdicts
from sersplat.plugin.kinds import Decision, Model, Quantifier, Simulator

CHUNK_VALUES = 1 << 21
LEAST_OVERLAP = 50.0  # cm⁻¹: a few band widths


@dataclass(frozen=True)
class Recipe:
    """What a method was made from, as it was given."""

    library: Library
    settings: Settings
    standards: Mixtures | None = None
    validation: Mixtures | None = None
    learnt: Discovery | None = None


@dataclass(frozen=True, repr=False)
class Method:
    """Made by `sersplat.train` or `Method.load`.

    Attributes:
        library: The references as they were given, and any that were estimated or recovered.
        recipe: None for a method whose file does not hold all that it was made from.
        notices: What training warned of. Loading the method warns of it again.
        checks: Those of its file.
        axis: What an axis standard showed, by which each sample's shifts are corrected first.
    """

    library: Library
    plan: Plan
    provenance: dict[str, Any]
    recipe: Recipe | None = None
    notices: tuple[str, ...] = ()
    checks: Checks | None = None
    file: Path | None = None
    axis: AxisCorrection | None = None

    @property
    def substances(self) -> list[str]:
        return self.library.substances

    @property
    def learnt(self) -> Discovery | None:
        """What a run taught it, if it was given one."""
        return self.recipe.learnt if self.recipe else None

    def knowing(self, learnt: Discovery) -> Method:
        """With the run's axis corrected and its components flagged. They are in the library already."""
        assert self.recipe
        places = self.library.places([each.name for each in learnt.components])
        bands = (";".join(f"{shift:.0f}" for shift in each.bands[:5]) for each in learnt.components)
        conditioning = replace(self.plan.conditioning, offset=learnt.correction)
        plan = replace(self.plan, conditioning=conditioning, unknowns=dict(zip(places, bands, strict=True)))
        return replace(self, plan=plan, recipe=replace(self.recipe, learnt=learnt))

    @property
    def model(self) -> Model:
        return self.plan.model.plugin

    @property
    def decision(self) -> Decision:
        return self.plan.decision.plugin

    @property
    def quantifier(self) -> Quantifier:
        return self.plan.quantifier.plugin

    @property
    def inputs(self) -> tuple[Path, ...]:
        """The files and folders that were read to make it."""
        known = (self.recipe.standards, self.recipe.validation) if self.recipe else ()
        read = sources_of([*self.library.parts, *(mixtures.spectra for mixtures in known if mixtures)])
        read += self.learnt.inputs if self.learnt else ()
        return (*read, *(self.axis.sources if self.axis else ()), *([self.file] if self.file else ()))

    @property
    def simulators(self) -> list[Simulator]:
        """Those that were named."""
        return [stage.plugin for stage in self.plan.simulators]

    def describe(self) -> dict[str, Any]:
        """The version, the seed, hashes of what it was trained on, and each plugin with all its options."""
        return self.provenance | ({"axis": str(self.axis)} if self.axis else {}) | self.plan.describe()

    def save(self, path: str | PathLike[str]) -> None:
        from sersplat.pipeline.method_file import save_method

        save_method(self, Path(path))

    @classmethod
    def load(cls, path: str | PathLike[str], device: str = "auto") -> Method:
        """It warns if this release answers the method's check spectra otherwise than the one that saved it."""
        from sersplat.pipeline.method_file import load_method

        method = replace(load_method(Path(path), device), file=Path(path).absolute())
        if differences := method.check():
            changed = f"{path} answers otherwise than when it was saved ({differences[0]})"
            mend = "validate it again, or refit it with `sersplat train --method`"
            method = replace(
                method,
                notices=(
                    *method.notices,
                    f"{changed}: {mend}",
                ),
            )
        for notice in method.notices:
            warn(notice)
        return method

    @classmethod
    def from_bytes(cls, content: bytes, device: str = "auto") -> Method:
        """From the content of a method file."""
        from sersplat.pipeline.method_file import load_method

        with TemporaryDirectory() as folder:
            (path := Path(folder, "method")).write_bytes(content)
            try:
                return load_method(path, device)
            except SersplatError as error:
                raise type(error)(str(error).removeprefix(f"{path}: ")) from None

    def __reduce__(self) -> tuple[Any, ...]:
        """Copies, and those of joblib's workers, go through the plugins' state: their objects need not pickle."""
        from sersplat.pipeline.method_file import method_bytes

        return Method.from_bytes, (method_bytes(self), self.model.device)

    def check(self) -> list[str]:
        """How the answers for the check spectra in the method's file differ from those saved with them."""
        return self.checks.differences(self.plan, self.substances) if self.checks else []

    def validate(self) -> Validation:
        """Bias, precision, limits and working range of the amounts, from the cross-validation on the standards."""
        with listening(lambda _: None, Warned):
            by = (judge(self.plan, self.substances, self.library.parts[0][:1]).quantifiers or [""])[0]
        # A model that gives its own amounts leaves the quantifier idle.
        held = self.quantifier.held_out() if by in ("", self.plan.quantifier.choice.name) else None
        figures = performances(held, self.substances) if held else {}
        others = [name for name in self.substances if name not in figures]
        return Validation(self, by, figures, others, held.suspects(self.substances) if held else [], held)

    def refit(self, device: str = "auto") -> Method:
        """Trained afresh by this release, on the same references and standards and with the same choices."""
        from sersplat.pipeline.training import train_method

        if not self.recipe:
            raise UsageError("this method's file does not hold its standards: train it again from their files")
        return replace(train_method(self.recipe, device), axis=self.axis)

    def analyze(self, samples: Samples, **how: Any) -> Result:
        """As `stream`, in one result."""
        return collected(self.stream(samples, **how), None if how.get("group_by") else samples)

    def stream(
        self,
        samples: Samples,
        *,
        group_by: str | None = None,
        dilution: float | None = None,
        assume: Assumed | None = None,
        axis_standard: Samples | AxisCorrection | None = None,
        limits: Limits | str | PathLike[str] | None = None,
        scheduler: Any = None,
    ) -> Iterator[Result]:
        """A result for each chunk, so that memory does not grow with the input.

        Args:
            samples: Spectra, a frame, or files and folders.
            group_by: Pools spots by "folder", a metadata column or "re:PATTERN" on their names.
            dilution: Multiplies the amounts of samples that have no metadata of that name.
            assume: Settings such as `{"exposure": "5 s"}`, for samples and references that do not state them.
            axis_standard: Polystyrene, silicon, acetaminophen or cyclohexane, measured with the samples. It sets
                their axis, in place of the one that the method was trained with.
            limits: Upper limits, or their table, for a verdict on each.
            scheduler: A Dask cluster to work on: its address, or a client or cluster object.
        """
        if dilution is not None and not 0 < dilution < np.inf:
            raise UsageError(f"dilution must be a factor above 0, not {dilution!r}")
        if limits is not None:
            limits = limits if isinstance(limits, Limits) else read_limits(limits)
            check_limits(limits, self.substances)
        method = self._assuming(assume) if assume else self
        if axis_standard is not None:
            method = replace(method, axis=as_axis(axis_standard))
            if not self.axis:  # the standard corrects what the learnt offset stood for
                conditioning = replace(method.plan.conditioning, offset=0.0)
                method = replace(method, plan=replace(method.plan, conditioning=conditioning))
        chunks = partial(method._prepared, samples, group_by == "folder", dilution, assume)
        results: Iterator[Result]
        if scheduler is None:
            results = map(method.judge, chunks(iter))
        else:
            from sersplat.cluster import spread

            results = spread(method, scheduler, chunks)
        results = diagnosed(method.plan, results)
        if group_by:
            from sersplat.pipeline.grouping import pooled

            results = (
                replace(group, method=method) for group in pooled(method.plan, self.substances, results, group_by)
            )
        return map(partial(with_verdicts, limits=limits), results) if limits else results

    def judge(self, spectra: Spectra) -> Result:
        """One chunk: the part of the work that a cluster's workers do."""
        return replace(judge(self.plan, self.substances, spectra), method=self)

    def _assuming(self, assumed: Assumed) -> Method:
        conditioning = self.plan.conditioning
        conditioning = replace(conditioning, acquisition=conditioning.acquisition.assuming(assumed))
        return replace(self, plan=replace(self.plan, conditioning=conditioning))

    def _prepared(
        self, samples: Samples, locate: bool, dilution: float | None, assumed: Assumed | None, read: Reading
    ) -> Iterator[Spectra]:
        chunks = as_chunks(samples, locate, read)
        for chunk in self._pieces(map(self.axis, chunks) if self.axis else chunks):
            if dilution is not None:
                chunk = chunk.replace(metadata={"dilution": np.full(len(chunk), float(dilution))} | chunk.metadata)
            yield assume(chunk, assumed) if assumed else chunk

    def check_range(self, spectra: Spectra) -> None:
        """Refuse spectra that share too little of their range with the references."""
        start, stop = spectra.shifts[[0, -1]]
        ranges = [(part.shifts[0], part.shifts[-1]) for part in self.library.parts]
        if not any(min(stop, b) - max(start, a) >= min(LEAST_OVERLAP, (b - a) / 2) for a, b in ranges):
            raise InputError(
                f"the spectra ({start:g} to {stop:g} cm⁻¹) have no spectral range in common with the "
                f"library ({min(a for a, _ in ranges):g} to {max(b for _, b in ranges):g} cm⁻¹), or under "
                f"{LEAST_OVERLAP:g} cm⁻¹ of it: check that both axes are Raman shifts"
            )

    def decompose(self, spectra: Spectra, present: Bools) -> list[Fit]:
        """Each spectrum taken apart, on the scale of the references; nothing if no stage can."""
        for stage in filter(None, (self.plan.model, self.plan.auditor)):
            if fits := stage.plugin.decompose(stage.view(self.plan.conditioning(spectra)), present):
                return fits
        return []

    def explain(self, spectra: Spectra) -> list[Explanation]:
        """What the model saw in each spectrum: Grad-CAM, attention, matched peaks."""
        return self.model.explain(self.plan.model.view(self.plan.conditioning(spectra)))

    def overview(self) -> list[Explanation]:
        """Training curves and embeddings."""
        return [explanation for stage in self.plan.stages.values() for explanation in stage.plugin.overview()]

    def _pieces(self, chunks: Iterable[Spectra]) -> Iterator[Spectra]:
        """A file outside the library's range is unreadable, and the others go on."""
        refusals, any_used = list[str](), False
        for chunk in filter(len, chunks):
            try:
                self.check_range(chunk)
            except InputError as error:
                files = dict.fromkeys(chunk.metadata.get("file", chunk.sources))
                refusals += [f"{file}: {error}" for file in files] or [str(error)]
                continue
            any_used = True
            yield from chunk.chunks(max(16, CHUNK_VALUES // max(len(chunk.shifts), 4 * len(self.substances))))
        if refusals and not any_used:
            raise InputError(refusals[0])
        for refusal in refusals:
            emit(Unreadable(refusal))

    def __repr__(self) -> str:
        model, decision = self.plan.model.choice.name, self.plan.decision.choice.name
        return f"<Method: {model}, {decision}, {len(self.substances):,} substances>"


def collected(results: Iterable[Result], samples: Samples | None) -> Result:
    """The chunks in one result, with the warnings on the way, and in the shape of the `samples` if they have one."""
    with warnings_overheard() as said:
        parts = list(results)
    if not parts:
        raise InputError("there are no spectra to analyse")
    notices = parts[0].method.notices if parts[0].method else ()
    result = replace(Result.concat(parts), warnings=tuple(dict.fromkeys([*notices, *said])))
    return replace(result, shape=samples.shape) if isinstance(samples, Spectra) else result
