"""A ResNet1D encoder under two branches, and their losses."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from sersplat.builtin.models.evidence_resnet.options import EvidenceResnetOptions
from sersplat.builtin.networks.layers import Conv

STEM_KERNEL, STEM_STRIDE, KERNEL = 15, 8, 5


class Residual(nn.Module):
    """Two convolutions round a shortcut, at half the length."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.first = Conv(inputs, outputs, KERNEL, stride=2)
        self.second = Conv(outputs, outputs, KERNEL)
        self.shortcut = Conv(inputs, outputs, 1, stride=2, relu=False)

    def forward(self, x: Tensor) -> Tensor:
        return self.second(self.first(x), self.shortcut(x))


class Network(nn.Module):
    def __init__(self, options: EvidenceResnetOptions, substances: int) -> None:
        super().__init__()
        widths, self.options = options.widths, options
        self.encoder = nn.Sequential(
            Conv(1, widths[0], STEM_KERNEL, STEM_STRIDE),
            *map(Residual, widths, widths[1:]),
            Conv(widths[-1], options.embedding, 1),
        )
        # A plain average forgets where a band lies, which is most of what tells substances apart.
        length = math.ceil(options.points / STEM_STRIDE / 2 ** (len(widths) - 1))
        self.positions = nn.Parameter(torch.randn(length, options.embedding)) if options.positions else None
        self.classes = nn.Parameter(0.1 * torch.randn(substances, options.embedding))
        self.components = nn.Parameter(0.1 * torch.randn(substances, options.embedding))

    def forward(self, spectra: Tensor) -> tuple[Tensor, Tensor]:
        """(N, points) to the evidence (N, K), as log odds, and the embeddings (N, D) of unit length."""
        embeddings = functional.normalize(self.pool(self.encoder(spectra.unsqueeze(1))))
        return self.evidence(embeddings), embeddings

    def pool(self, features: Tensor) -> Tensor:
        features = features.transpose(1, 2)
        return (features if self.positions is None else features * self.positions).mean(dim=1)

    def evidence(self, embeddings: Tensor) -> Tensor:
        return self.options.evidence_scale * _cosines(embeddings, self.components)

    def classify(self, embeddings: Tensor) -> Tensor:
        return _cosines(embeddings, self.classes)

    def losses(self, spectra: Tensor, present: Tensor) -> dict[str, Tensor]:
        """The paper's equation 6. `present` (N, K) is 1 or 0; only pure spectra have a class."""
        options = self.options
        evidence, embeddings = self(spectra)
        scores = options.class_scale * (self.classify(embeddings) - options.margin * present)
        pure = present * (present.sum(dim=1, keepdim=True) == 1)
        classification = -(scores.log_softmax(dim=1) * pure).sum() / pure.sum().clamp(min=1)
        components = functional.binary_cross_entropy_with_logits(evidence, present)
        excess = (evidence.abs() - options.evidence_clip).relu().square().mean()
        total = classification + options.evidence_weight * components + options.clip_weight * excess
        return {"total": total, "classification": classification, "evidence": components, "regularisation": excess}

    def grad_cam(self, spectrum: Tensor, substances: list[int]) -> Tensor:
        """(substances, points), at most 1: how much a layer's answer to each region raises a substance's evidence."""
        depth = 1 if self.options.cam_layer == "first" else len(self.encoder)
        with torch.no_grad():
            features, empty = self.encoder[:depth](torch.stack([spectrum, 0 * spectrum])[:, None])
        with torch.enable_grad():
            copies = features.repeat(len(substances), 1, 1).requires_grad_()
            # Before the embedding is normalised: a cosine near 1 has no slope left to show.
            scores = (self.pool(self.encoder[depth:](copies)) * self.components[substances]).sum()
            (slopes,) = torch.autograd.grad(scores, copies)
        coarse = (slopes * (features - empty)).sum(dim=1, keepdim=True).relu()
        stride = STEM_STRIDE * (1 if depth == 1 else 2 ** (len(self.options.widths) - 1))
        padded = functional.pad(coarse, (0, 1), mode="replicate")
        fine = functional.interpolate(padded, coarse.shape[2] * stride + 1, mode="linear", align_corners=True)
        return functional.normalize(fine[:, 0, : len(spectrum)], p=math.inf)


def _cosines(embeddings: Tensor, directions: Tensor) -> Tensor:
    # In float32 even under mixed precision: the scale would magnify bfloat16's rounding.
    with torch.autocast(embeddings.device.type, enabled=False):
        return functional.linear(embeddings.float(), functional.normalize(directions))
