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

from sersplat.data.evidence import Evidence
from sersplat.data.explanation import Explanation, Fit
from sersplat.data.library import Library
from sersplat.data.result import Result
from sersplat.data.spectra import Bools, Spectra
from sersplat.errors import InputError, PluginError, SersplatError, UsageError
from sersplat.events import Unreadable, emit
from sersplat.pipeline.acquisition import Acquisition
from sersplat.pipeline.assemble import assemble
from sersplat.pipeline.audit import audited
from sersplat.pipeline.damage import screen
from sersplat.pipeline.inputs import Reading, Samples, as_chunks
from sersplat.pipeline.plan import Plan, Stage
from sersplat.plugin.kinds import Decision, Model, Simulator

CHUNK_VALUES = 1 << 21
LEAST_OVERLAP = 50.0  # cm⁻¹: a few band widths


@dataclass(frozen=True, repr=False)
class Method:
    """Made by `sersplat.train` or `Method.load`. `library` holds the references as they were given."""

    library: Library
    plan: Plan
    acquisition: Acquisition
    provenance: dict[str, Any]

    @property
    def substances(self) -> list[str]:
        return self.library.substances

    @property
    def model(self) -> Model:
        return self.plan.model.plugin

    @property
    def decision(self) -> Decision:
        return self.plan.decision.plugin

    @property
    def simulators(self) -> list[Simulator]:
        """Those that were named."""
        return [stage.plugin for stage in self.plan.simulators]

    def describe(self) -> dict[str, Any]:
        """The version, the seed, hashes of what it was trained on, and each plugin with all its options."""
        return self.provenance | {"plugins": {place: stage.describe() for place, stage in self.plan.stages.items()}}

    def save(self, path: str | PathLike[str]) -> None:
        from sersplat.pipeline.method_file import save_method

        save_method(self, Path(path))

    @classmethod
    def load(cls, path: str | PathLike[str], device: str = "auto") -> Method:
        from sersplat.pipeline.method_file import load_method

        return load_method(Path(path), device)

    @classmethod
    def from_bytes(cls, content: bytes, device: str = "auto") -> Method:
        """From the content of a method file."""
        with TemporaryDirectory() as folder:
            (path := Path(folder, "method")).write_bytes(content)
            try:
                return cls.load(path, device)
            except SersplatError as error:
                raise type(error)(str(error).removeprefix(f"{path}: ")) from None

    def __reduce__(self) -> tuple[Any, ...]:
        """Copies, and those of joblib's workers, go through the plugins' state: their objects need not pickle."""
        from sersplat.pipeline.method_file import method_bytes

        return Method.from_bytes, (method_bytes(self), self.model.device)

    def analyze(
        self, samples: Samples, *, group_by: str | None = None, dilution: float | None = None, scheduler: Any = None
    ) -> Result:
        """`samples` are Spectra, a frame, or files and folders.

        `group_by` pools spots by "folder", a metadata column or "re:PATTERN" on their names.
        `dilution` multiplies the amounts of samples that have no metadata of that name.
        `scheduler` is a Dask cluster to work on: its address, or a client or cluster object.
        """
        parts = list(self.stream(samples, group_by=group_by, dilution=dilution, scheduler=scheduler))
        if not parts:
            raise InputError("there are no spectra to analyse")
        result = Result.concat(parts)
        return replace(result, shape=samples.shape) if isinstance(samples, Spectra) and not group_by else result

    def stream(
        self, samples: Samples, *, group_by: str | None = None, dilution: float | None = None, scheduler: Any = None
    ) -> Iterator[Result]:
        """As `analyze`, a result for each chunk, so that memory does not grow with the input."""
        chunks = partial(self._prepared, samples, group_by, dilution)
        if scheduler is None:
            return map(self.judge, chunks(iter))
        from sersplat.cluster import spread

        return spread(self, scheduler, chunks)

    def _prepared(
        self, samples: Samples, group_by: str | None, dilution: float | None, read: Reading
    ) -> Iterator[Spectra]:
        given = as_chunks(samples, group_by == "folder", read)
        chunks: Iterator[Spectra] = map(screen, self._pieces(given))
        if dilution is not None:
            if not 0 < dilution < np.inf:
                raise UsageError(f"dilution must be a factor above 0, not {dilution!r}")
            chunks = (c.replace(metadata={"dilution": np.full(len(c), float(dilution))} | c.metadata) for c in chunks)
        if group_by:
            from sersplat.pipeline.grouping import pooled

            chunks = pooled(map(self.acquisition.scaled, chunks), group_by)
        return chunks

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
            if fits := stage.plugin.decompose(self._seen(stage, spectra), present):
                return fits
        return []

    def explain(self, spectra: Spectra) -> list[Explanation]:
        """What the model saw in each spectrum: Grad-CAM, attention, matched peaks."""
        return self.model.explain(self._seen(self.plan.model, spectra))

    def overview(self) -> list[Explanation]:
        """Training curves and embeddings."""
        return [explanation for stage in self.plan.stages.values() for explanation in stage.plugin.overview()]

    def _seen(self, stage: Stage, spectra: Spectra) -> Spectra:
        return stage.view(self.acquisition.scaled(screen(spectra)))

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

    def judge(self, spectra: Spectra) -> Result:
        """One chunk as `stream` has screened it: the part of the work that a cluster's workers do."""
        plan, scaled = self.plan, self.acquisition.scaled(spectra)
        evidence = self._predict(plan.model, scaled)
        calls = self.decision.decide(evidence, plan.decision.view(scaled))
        obstacles = self.acquisition.obstacles(spectra)
        if evidence.amount is not None and (rescaler := plan.model.view.rescaler):
            obstacles[f"{rescaler} rescales each spectrum: leave it out to get them"] = np.ones(len(spectra), bool)
        if plan.auditor:
            evidence, calls = audited(evidence, calls, self._predict(plan.auditor, scaled))
        return replace(assemble(spectra, self.substances, evidence, calls, obstacles), method=self)

    def _predict(self, stage: Stage, spectra: Spectra) -> Evidence:
        evidence = stage.plugin.predict(stage.view(spectra))
        if evidence.probability.shape != (expected := (len(spectra), len(self.substances))):
            raise PluginError(
                f"{stage.choice.name} gave probabilities of shape {evidence.probability.shape}, not {expected}"
            )
        return evidence

    def __repr__(self) -> str:
        model, decision = self.plan.model.choice.name, self.plan.decision.choice.name
        return f"<Method: {model}, {decision}, {len(self.substances):,} substances>"
