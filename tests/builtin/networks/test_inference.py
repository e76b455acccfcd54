import numpy as np
import pytest
import torch
from torch import nn

from sersplat import kernels
from sersplat.builtin.networks.inference import Runner
from sersplat.builtin.networks.layers import Attention, Conv
from sersplat.builtin.networks.runtime import choose_device, seeded

NEEDS_GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")
ROWS = np.random.default_rng(0).normal(size=(21, 75)).astype(np.float32)


class Network(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = nn.Sequential(Conv(1, 6, 7, stride=2), Conv(6, 6, 1, relu=False))
        self.dilated, self.linear = Conv(6, 6, 3, dilation=4), Conv(6, 6, 5, relu=False)
        self.attention, self.head = Attention(6, 2), nn.Linear(6, 3)

    def forward(self, x):
        x = self.stem(x[:, None])
        x = self.linear(self.dilated(x, x), x).mT
        return self.head(x + self.attention(x, x, x)[0]).mean(dim=1), x[:, 0]


def network(device="cpu"):
    with seeded(0, choose_device("cpu")):
        made = Network()
        for parameter in made.parameters():
            nn.init.normal_(parameter, std=0.5)
        made(3 * torch.randn(8, 75) + 1)  # moves the batch norms off their start
    return made.to(device).eval()


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=NEEDS_GPU)])
def test_the_runner_answers_as_the_network_does_whatever_the_other_rows_and_the_threads(monkeypatch, device):
    runner = Runner(network(device), batch=8)
    answers = runner(ROWS)
    for ours, plain in zip(answers, network()(torch.from_numpy(ROWS)), strict=True):
        np.testing.assert_allclose(ours, plain.detach(), atol=1e-4)
    monkeypatch.setattr(kernels, "threads", lambda: 3)
    for rows in (slice(3, 4), slice(None, None, -1), slice(0, 0)):
        np.testing.assert_equal(runner(ROWS[rows]), [each[rows] for each in answers])


def test_a_convolution_learns_as_torchs_own_layers_do():
    ours, theirs = network().dilated.train(), network().dilated.train()
    x = torch.from_numpy(ROWS[:18]).reshape(3, 6, 75)
    outputs = ours(x, x), (theirs.norm(theirs.convolution(x)) + x).relu()
    for output in outputs:
        output.square().mean().backward()
    torch.testing.assert_close(*outputs)
    torch.testing.assert_close(ours.convolution.weight.grad, theirs.convolution.weight.grad)
    torch.testing.assert_close(ours.norm.running_var, theirs.norm.running_var)
