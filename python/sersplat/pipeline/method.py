"""A trained method: spectra in, results out."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from sersplat.cluster import spread
from sersplat.condition.acquisition import Assumed, assume
from sersplat.condition.axis import AxisCorrection
from sersplat.data.explanation import Explanation, Fit
from sersplat.data.limits import Limits
from sersplat.data.packed import LARGE_LIBRARY, PackedResult, packed
from sersplat.data.result import Result
from sersplat.data.spectra import CHUNK_VALUES, Bools, Spectra
from sersplat.data.validation import Validation
from sersplat.errors import InputError, SersplatError, UsageError
from sersplat.events import Unreadable, Warned, emit, listening, warn, warnings_overheard
from sersplat.files.limits import read_limits
from sersplat.pipeline.diagnosis import diagnosed
from sersplat.pipeline.grouping import pooled
from sersplat.pipeline.inputs import Reading, Samples, as_axis, as_chunks
from sersplat.pipeline.judging import judge
from sersplat.pipeline.method_file import load_method, method_bytes, save_method
from sersplat.pipeline.trained import Recipe, Trained
from sersplat.pipeline.training import trained_on
from sersplat.pipeline.validation import performances
from sersplat.pipeline.verdicts import check_limits, with_verdicts
from sersplat.plugin.kinds import Decision, Model, Quantifier, Simulator

FEWEST_ROWS, MOST_ROWS = 8, 1024
"""In a chunk: enough to share among threads, and so few that a Ctrl-C, which waits for its fit, is soon answered."""


@dataclass(frozen=True, repr=False)
class Method(Trained):
    """Made by `sersplat.train` or `Method.load`."""

    @classmethod
    def of(cls, trained: Trained) -> Method:
        return cls(**vars(trained))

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
    def simulators(self) -> list[Simulator]:
        """Those that were named."""
        return [stage.plugin for stage in self.plan.simulators]

    def describe(self) -> dict[str, Any]:
        """The version, the seed, hashes of what it was trained on, and each plugin with all its options."""
        return self.provenance | ({"axis": str(self.axis)} if self.axis else {}) | self.plan.describe()

    def save(self, path: str | PathLike[str]) -> None:
        save_method(self, Path(path))

    @classmethod
    def load(cls, path: str | PathLike[str], device: str = "auto") -> Method:
        """It warns if this release answers the method's check spectra otherwise than the one that saved it."""
        method = replace(cls.of(load_method(Path(path), device)), file=Path(path).absolute())
        if differences := method.check():
            changed = f"{path} answers otherwise than when it was saved ({differences[0]})"
            mend = "validate it again, or refit it with `sersplat train --method`"
            method = replace(method, notices=(*method.notices, f"{changed}: {mend}"))
        for notice in method.notices:
            warn(notice)
        return method

    @classmethod
    def from_bytes(cls, content: bytes, device: str = "auto") -> Method:
        """From the content of a method file."""
        with TemporaryDirectory() as folder:
            (path := Path(folder, "method")).write_bytes(content)
            try:
                return cls.of(load_method(path, device))
            except SersplatError as error:
                raise type(error)(str(error).removeprefix(f"{path}: ")) from None

    def __reduce__(self) -> tuple[Any, ...]:
        """Copies, and those of joblib's workers, go through the plugins' state: their objects need not pickle."""
        return Method.from_bytes, (method_bytes(self), self.model.device)

    def check(self) -> list[str]:
        """How the answers for the check spectra in the method's file differ from those saved with them."""
        return self.checks.differences(self.plan, self.substances) if self.checks else []

    def validate(self) -> Validation[Method]:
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
        if not self.recipe:
            raise UsageError("this method's file does not hold its standards: train it again from their files")
        return replace(train_method(self.recipe, device), axis=self.axis)

    def analyze(self, samples: Samples, **how: Any) -> Result[Method]:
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
    ) -> Iterator[Result[Method]]:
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
        judged = map(method.judge, chunks(iter)) if scheduler is None else spread(method, scheduler, chunks)
        results = diagnosed(method.plan, judged)
        if group_by:
            results = (
                replace(group, method=method) for group in pooled(method.plan, self.substances, results, group_by)
            )
        return map(partial(with_verdicts, limits=limits), results) if limits else results

    def judge(self, spectra: Spectra) -> Result[Method]:
        """One chunk: the part of the work that a cluster's workers do."""
        return replace(judge(self.plan, self.substances, spectra), method=self)

    def versions(self) -> dict[str, str]:
        """Of each package that it runs, as installed here."""
        packages = {choice.installed.package: choice.installed.version for choice in self.plan.choices}
        return packages | {"sersplat": version("sersplat")}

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
            rows = CHUNK_VALUES // max(len(chunk.shifts), 4 * len(self.substances))
            yield from chunk.chunks(min(max(rows, FEWEST_ROWS), MOST_ROWS))
        if refusals and not any_used:
            raise InputError(refusals[0])
        for refusal in refusals:
            emit(Unreadable(refusal))

    def __repr__(self) -> str:
        model, decision = self.plan.model.choice.name, self.plan.decision.choice.name
        return f"<Method: {model}, {decision}, {len(self.substances):,} substances>"


def train_method(recipe: Recipe, device: str = "auto", cached: bool = True) -> Method:
    return Method.of(trained_on(recipe, device, cached))


def collected(results: Iterable[Result], samples: Samples | None) -> Result[Method]:
    """The chunks in one result, with the warnings on the way, and in the shape of the `samples` if they have one."""
    with warnings_overheard() as said:
        parts = [packed(part) if len(part.substances) > LARGE_LIBRARY else part for part in results]
    if not parts:
        raise InputError("there are no spectra to analyse")
    notices = parts[0].method.notices if parts[0].method else ()
    whole: dict[str, Any] = {"warnings": tuple(dict.fromkeys([*notices, *said]))}
    whole |= {"shape": samples.shape} if isinstance(samples, Spectra) else {}
    if len(parts[0].substances) > LARGE_LIBRARY:
        return PackedResult.of(parts, **whole)
    return replace(Result.concat(parts), **whole)
