"""Adversarial training with the gradient penalty (Gulrajani and colleagues)."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from sersplat.builtin.networks.history import History
from sersplat.builtin.networks.loop import cosine, descend, train
from sersplat.builtin.networks.runtime import mixed_precision, on_device, seeded
from sersplat.builtin.simulators.wgan_gp.networks import LATENT, Critic, Generator
from sersplat.builtin.simulators.wgan_gp.options import WganOptions
from sersplat.plugin import Floats, Training


def gradient_penalty(critic: Callable[[Tensor], Tensor], real: Tensor, fake: Tensor) -> Tensor:
    """The mean of (‖∇ critic‖ − 1)² at random points between real and generated spectra."""
    between = torch.lerp(real, fake, torch.rand(len(real), 1, device=real.device)).requires_grad_()
    (slopes,) = torch.autograd.grad(critic(between).sum(), between, create_graph=True)
    return (slopes.norm(dim=1) - 1).square().mean()


def train_generator(
    generator: Generator, targets: Floats, amounts: Floats, options: WganOptions, training: Training
) -> History:
    device = next(generator.parameters()).device
    with seeded(training.seed + 1, device):
        critic = Critic(amounts.shape[1], options.channels).to(device)
    networks = nn.ModuleDict({"generator": generator, "critic": critic})
    rates = {"generator": options.learning_rate / 2, "critic": options.learning_rate}
    optimisers = {
        name: torch.optim.Adam(network.parameters(), rates[name], betas=(0.5, 0.9), fused=True)
        for name, network in networks.items()
    }
    spectra, conditions = on_device(targets, device), on_device(amounts, device)

    def draw(rng: np.random.Generator) -> tuple[Tensor, Tensor, Tensor]:
        rows = torch.from_numpy(rng.integers(len(spectra), size=options.batch))
        real, asked = spectra[rows], conditions[rows]
        with mixed_precision(device):
            fake = generator(asked, torch.randn(len(real), LATENT, device=device), torch.randn_like(real))
        return real, fake, asked

    def criticise(real: Tensor, fake: Tensor, asked: Tensor) -> tuple[Tensor, Tensor]:
        # The critic stays in float32: its penalty is a second derivative.
        scores = critic(torch.cat([real, fake]), asked.repeat(2, 1)).view(2, -1).mean(dim=1)
        penalty = gradient_penalty(lambda x: critic(x, asked), real, fake)
        descend(optimisers["critic"], scores[1] - scores[0] + options.penalty * penalty)
        return scores[0] - scores[1], penalty

    def step(_: int, rng: np.random.Generator) -> dict[str, Tensor]:
        for _ in range(options.critic_steps - 1):
            with torch.no_grad():
                batch = draw(rng)
            criticise(*batch)
        real, fake, asked = draw(rng)
        distance, penalty = criticise(real, fake.detach(), asked)
        loss = -critic(fake, asked).mean()
        descend(optimisers["generator"], loss)
        return {"Wasserstein distance": distance, "gradient penalty": penalty, "generator": loss}

    seed, scratch = training.seed, training.scratch
    return train(
        "wgan_gp", networks, optimisers, step, steps=options.steps, seed=seed, scratch=scratch, schedule=cosine(0.02)
    )
