"""The RS-MLP network."""

from __future__ import annotations

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from sersplat.builtin.models.rs_mlp.layers import Mixer, Residual
from sersplat.builtin.models.rs_mlp.options import STRIDE, RsMlpOptions
from sersplat.builtin.models.rs_mlp.peaks import AREA, INTENSITY, POSITION, SHARPNESS, WIDTH
from sersplat.builtin.models.rs_mlp.projection import FLOOR, Projection
from sersplat.builtin.networks.layers import Attention, Conv, perceptron, zero_weights

KERNELS, DILATIONS = (7, 5, 3), (1, 2, 4)
WAVES = 8
HIDDEN = 32


class Answer(NamedTuple):
    """Each (N, K). `fraction` supposes that the substance is present; `expected` allows for its absence."""

    logit: Tensor
    fraction: Tensor
    expected: Tensor
    uncertainty: Tensor


class Network(nn.Module):
    """Standardised spectra (N, points) to an `Answer`."""

    peaks: Tensor

    def __init__(self, options: RsMlpOptions, substances: int) -> None:
        super().__init__()
        self.corrects, self.segments = options.projection, options.points // STRIDE
        width = options.channels[-1]
        self.register_buffer("peaks", torch.zeros(substances, options.peaks, 5))
        self.projection = Projection(substances, options.points)
        self.stages = nn.Sequential()
        inputs = (2 if self.corrects else 1, *options.channels[:-1])
        for before, after, kernel, dilation in zip(inputs, options.channels, KERNELS, DILATIONS, strict=True):
            self.stages.extend([Conv(before, after, kernel, 2, dilation), Residual(after, kernel)])
        self.norm = nn.LayerNorm(width)
        self.places = nn.Parameter(0.5 * torch.randn(self.segments, width))
        self.position, self.intensity, self.matching = (Attention(width, options.heads) for _ in range(3))
        self.position_encoder = perceptron(2 * WAVES + 2, width, width)
        self.intensity_encoder = perceptron(2, width, width)
        self.substance_encoder = nn.Sequential(nn.Linear(options.peaks * width, width), nn.LayerNorm(width))
        self.mixer = nn.Sequential(*(Mixer(self.segments, width) for _ in range(options.mixer_blocks)))
        self.mixer.append(nn.LayerNorm(width))
        features = Projection.features(options.peaks) if self.corrects else 0
        self.company = perceptron(2 * width + features, HIDDEN, width)
        known = 3 * width + features
        self.presence = perceptron(known, 2 * HIDDEN, HIDDEN, 1)
        self.amount = perceptron(known, 2 * HIDDEN, HIDDEN, 4 if self.corrects else 1)
        self.uncertainty = perceptron(known, HIDDEN, 1)
        self.log_response = nn.Parameter(torch.zeros(substances))
        zero_weights(self.amount[-1])
        if self.corrects:
            zero_weights(self.matching.out)

    def forward(self, x: Tensor, probability: Tensor | None = None) -> Answer:
        """The fractions allow for `probability` (N, K), if that is given, in place of the network's own."""
        return self.run(x, probability=probability)[0]

    def run(
        self, x: Tensor, match: bool = True, probability: Tensor | None = None
    ) -> tuple[Answer, tuple[Tensor, ...]]:
        """Also the weights of the position, intensity and matching attentions. Without `match`, those are skipped."""
        if self.corrects:
            with torch.autocast(x.device.type, enabled=False):  # traces are below bfloat16's precision
                signals, error, novel, features = self.projection(x, self.peaks)
        else:
            low, high = x.aminmax(dim=1, keepdim=True)
            x, features = (x - low) / (high - low + FLOOR), x.new_zeros(len(x), len(self.peaks), 0)
        library, codes, where = self._encode_library()
        weights: tuple[Tensor, ...] = ()
        codes = codes.expand(len(x), -1, -1)
        matched = torch.zeros_like(codes)
        if match:
            channels = _compressed(torch.stack([x, novel / 3], dim=1)) if self.corrects else x[:, None]
            matched, weights = self._match(channels, library, codes[:1], where)
        own = torch.cat([matched, codes, features], dim=2)
        known = torch.cat([own, self.company(own).mean(dim=1, keepdim=True).expand_as(matched)], dim=2)
        logit, amount = 4 * self.presence(known)[..., 0].float(), self.amount(known).float()
        uncertainty = (self.uncertainty(known.detach())[..., 0].float() * 2 - 3).sigmoid()
        if not self.corrects:
            return Answer(logit, amount[..., 0].sigmoid(), amount[..., 0].sigmoid(), uncertainty), weights
        probability = logit.detach().sigmoid() if probability is None else probability
        with torch.autocast(x.device.type, enabled=False):
            fraction = self._correct(signals, error, amount, probability)
        return Answer(logit, fraction, fraction * probability, uncertainty), weights

    def _match(self, x: Tensor, library: Tensor, codes: Tensor, where: Tensor) -> tuple[Tensor, tuple[Tensor, ...]]:
        """(N, K, C): what the spectrum's segments hold for each substance."""
        tokens = self.stages(x).mT.contiguous()
        normal = self.norm(tokens)
        placed = normal + self.places
        by_position, position = self.position(placed, placed, normal)
        by_intensity, intensity = self.intensity(normal, normal, normal)
        mixed = self.mixer(tokens + by_position + by_intensity + library)
        matched, matching = self.matching(codes, mixed + self.places, mixed, where)
        return matched, (position, intensity, matching)

    def _encode_library(self) -> tuple[Tensor, Tensor, Tensor]:
        """The peaks by segment (segments, C) and by substance (K, C), and a bias (K, segments) towards them."""
        peaks, device = self.peaks, self.peaks.device
        segment = peaks[..., POSITION, None] / STRIDE
        phases = segment / self.segments * torch.pi * 2 ** torch.arange(WAVES, device=device)
        shape = [phases.sin(), phases.cos(), peaks[..., SHARPNESS, None], peaks[..., WIDTH, None].log1p()]
        codes = self.position_encoder(torch.cat(shape, dim=2)) + self.intensity_encoder(peaks[..., [INTENSITY, AREA]])
        near = (-(segment - torch.arange(self.segments, device=device)).square()).exp() * peaks[..., INTENSITY, None]
        library = torch.einsum("kps,kpc->sc", near, codes) / len(peaks)
        return library, self.substance_encoder(codes.flatten(1)), (near.sum(dim=1) + 0.01).log()

    def _correct(self, signals: Tensor, error: Tensor, corrections: Tensor, probability: Tensor) -> Tensor:
        """Fractions from the filters' signals, with the amount head's blend of the banks, offset and factor."""
        blend, offset, factor, trust = corrections.unbind(dim=2)
        # An absent substance's filter reads pure noise, and so tells part of the noise in the others.
        noise = ((1 - probability) * (signals[0] / error).clamp(-4, 4)) @ self.projection.kinship()
        score = torch.lerp(signals[0], signals[1], blend) / error + offset - (0.5 + trust) * noise
        amounts = error * functional.softplus(score, beta=2) * (self.log_response + (0.3 * factor).tanh()).exp()
        likely = probability * amounts
        others = (likely.sum(dim=1, keepdim=True) - likely).relu()
        return amounts / (amounts + others + FLOOR**2)


class Hinter(nn.Module):
    """(N, K, H) for the matcher: the log odds, what the filters read, and how like the simulator's a spectrum is."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, x: Tensor) -> Tensor:
        features = self.network.projection(x, self.network.peaks)[3][..., : Projection.features(0)]
        logit = self.network(x).logit[..., None]
        return torch.cat([(logit / 2).asinh(), logit.tanh(), features], dim=2)


def _compressed(x: Tensor) -> Tensor:
    """Strong bands must not drown weak ones."""
    return x.abs().log1p() * x.sign()
