"""The plugin `evidence_resnet`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from sersplat.builtin.fingerprint import fingerprint_range, paper_preprocessing
from sersplat.builtin.models.evidence_resnet.options import EvidenceResnetOptions
from sersplat.builtin.networks.history import History, training_curves
from sersplat.plugin import Chain, Evidence, Explanation, Floats, Library, Model, Spectra, State, Training

if TYPE_CHECKING:
    from sersplat.builtin.models.evidence_resnet.network import Network
    from sersplat.builtin.networks.inference import Runner

MAPPED_REPLICATES, MAPPED_SPECTRA = 50, 1500
EXPLAINED_SUBSTANCES = 3
BATCH = 128


class EvidenceResnet(Model):
    """A residual network that learns each substance from pure spectra alone (the two-stage paper).

    Having seen no mixture, it is sure of the strongest substance and tends to miss the others. Use it with the
    decision `two_stage`, or prefer `evidence_net`.
    """

    Options = EvidenceResnetOptions
    options: EvidenceResnetOptions
    slow = True

    substances: list[str]
    shifts: Floats
    history: History
    network: Network
    runner: Runner
    embeddings: Floats
    labels: np.ndarray

    def preprocessing(self, library: Library) -> Chain:
        options = self.options
        start, stop = fingerprint_range(library, options.start, options.stop)
        return paper_preprocessing(start, stop, options.points, options.power)

    def fit(self, training: Training) -> None:
        from sersplat.builtin.models.evidence_resnet.training import fit
        from sersplat.builtin.networks.inference import Runner

        options, references = self.options, training.references
        self.substances = list(training.substances)
        self.shifts = np.linspace(*fingerprint_range(references, options.start, options.stop), options.points)
        self._build(training.seed)
        self.history = fit(self.network, training, self.inputs)
        self.runner = Runner(self.network.eval(), BATCH)
        replicates = [np.flatnonzero(references.labels == place) for place in range(len(references.substances))]
        each = min(MAPPED_REPLICATES, max(1, MAPPED_SPECTRA // len(replicates)))
        rng = np.random.default_rng(training.seed)
        rows = np.concatenate([rng.permutation(rows)[:each] for rows in replicates])[:MAPPED_SPECTRA]
        self.embeddings, self.labels = self.runner(self.inputs(references.spectra[rows]))[1], references.labels[rows]

    def state(self) -> State:
        from sersplat.builtin.networks.weights import save_weights

        tensors = {"shifts": self.shifts, "embeddings": self.embeddings, "labels": self.labels}
        return State({"substances": self.substances, "history": self.history}, tensors | save_weights(self.network))

    def restore(self, state: State) -> None:
        from sersplat.builtin.networks.inference import Runner
        from sersplat.builtin.networks.weights import load_weights

        self.substances, self.history = state.json["substances"], state.json["history"]
        self.shifts, self.embeddings, self.labels = (state.tensors[key] for key in ("shifts", "embeddings", "labels"))
        self._build(0)
        load_weights(self.network, state.tensors)
        self.runner = Runner(self.network.eval(), BATCH)

    def inputs(self, spectra: Spectra) -> Floats:
        """(N, points) as the network is fed: gaps bridged, and 0 beyond what was measured."""
        from sersplat.references.rows import bridged

        values = spectra.on(self.shifts).intensities.astype(np.float32)
        known = ~np.isnan(values)
        if not known.all():
            values[:, [0, -1]] = np.nan_to_num(values[:, [0, -1]])
            values = bridged(values, self.shifts)
        # Only preprocessors of the user's own choosing leave a scale other than 1.
        return values / np.maximum(np.abs(values).max(axis=1, keepdims=True), np.finfo(np.float32).tiny)

    def predict(self, spectra: Spectra) -> Evidence:
        inputs = self.inputs(spectra)
        evidence = self.runner(inputs)[0].astype(np.float64)
        return Evidence((1 + np.tanh(evidence / 2)) / 2 * inputs.any(axis=1, keepdims=True))

    def explain(self, spectra: Spectra) -> list[Explanation]:
        """Grad-CAM for the substances with the most evidence, beside the spectrum as the network saw it."""
        from sersplat.builtin.networks.runtime import limited_threads, on_device

        inputs, found = self.inputs(spectra), []
        for name, values, evidence in zip(spectra.names, inputs, self.runner(inputs)[0], strict=True):
            likeliest = np.argsort(-evidence, kind="stable")[:EXPLAINED_SUBSTANCES].tolist()
            with limited_threads():
                maps = self.network.grad_cam(on_device(values, self.runner.device), likeliest).cpu().numpy()
            series = {"preprocessed spectrum": (self.shifts, values)}
            series |= {self.substances[place]: (self.shifts, cam) for place, cam in zip(likeliest, maps, strict=True)}
            found.append(Explanation("Grad-CAM", "lines", "Raman shift (cm⁻¹)", "relative weight", series, name))
        return found

    def overview(self) -> list[Explanation]:
        """The training curves, and a t-SNE map of the references' embeddings if they are more than three."""
        from sklearn.manifold import TSNE

        found, count = training_curves("evidence_resnet", self.history), len(self.labels)
        if count > 3 and np.ptp(self.embeddings, axis=0).any():
            x, y = TSNE(perplexity=min(30, (count - 1) / 3), random_state=0).fit_transform(self.embeddings).T
            members = {self.substances[place]: self.labels == place for place in np.unique(self.labels)}
            series = {name: (x[rows], y[rows]) for name, rows in members.items()}
            found.append(
                Explanation("evidence_resnet: t-SNE of the references", "points", "t-SNE 1", "t-SNE 2", series)
            )
        return found

    def _build(self, seed: int) -> None:
        from sersplat.builtin.models.evidence_resnet.network import Network
        from sersplat.builtin.networks.runtime import choose_device, seeded

        device = choose_device(self.device)
        with seeded(seed, device):
            self.network = Network(self.options, len(self.substances)).to(device)
