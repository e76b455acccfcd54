"""Every network's passes on tensors that say they lie on a GPU. They hold no numbers, but refuse mixed devices."""

from collections import Counter, defaultdict

import numpy as np
import pytest
import torch
from torch import nn
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.utils._python_dispatch import TorchDispatchMode

from sersplat.builtin.models.evidence_resnet import network as resnet
from sersplat.builtin.models.evidence_resnet.options import EvidenceResnetOptions
from sersplat.builtin.models.rs_mlp import network as rs_mlp
from sersplat.builtin.models.rs_mlp.loss import losses
from sersplat.builtin.models.rs_mlp.options import RsMlpOptions
from sersplat.builtin.networks.loop import descend
from sersplat.builtin.networks.matching import features
from sersplat.builtin.networks.matching import network as matching
from sersplat.builtin.networks.matching.catalogue import Replicates
from sersplat.builtin.networks.matching.features import Describer
from sersplat.builtin.networks.runtime import exact_arithmetic
from sersplat.builtin.quantifiers.rs_mlp.network import Heads
from sersplat.builtin.simulators.wgan_gp.networks import LATENT, Critic, Generator
from sersplat.builtin.simulators.wgan_gp.trainer import gradient_penalty

pytestmark = pytest.mark.skipif(not torch.backends.cuda.is_built(), reason="this torch was built without CUDA")

# From the list under torch.use_deterministic_algorithms.
UNREPEATABLE = ("upsample_linear1d_backward", "adaptive_avg_pool2d_backward", "replication_pad1d_backward")


def gradients(output, inputs, create_graph=False):
    """As `torch.autograd.grad`, whose engine would ask the driver for a stream."""
    waiting, ahead = Counter(), [output.grad_fn]
    for node in ahead:
        for child, _ in node.next_functions:
            waiting[child] += 1
            ahead += [child] * (child is not None and waiting[child] == 1)
    sums, found, ready = defaultdict(dict), {}, [output.grad_fn]
    sums[output.grad_fn][0] = torch.ones_like(output)
    for node in ready:
        given = [sums[node].get(place) for place in range(len(node._input_metadata))]
        if hasattr(node, "variable"):
            found[id(node.variable)] = given[0]
            continue
        with torch.set_grad_enabled(create_graph):
            results = node(*given)
            for (child, place), part in zip(node.next_functions, torch.utils._pytree.tree_leaves(results), strict=True):
                if child is not None and part is not None:
                    part = part.sum_to_size(child._input_metadata[place].shape)
                    sums[child][place] = sums[child][place] + part if place in sums[child] else part
                waiting[child] -= 1
                ready += [child] * (child is not None and not waiting[child])
    return [found.get(id(each)) for each in ([inputs] if torch.is_tensor(inputs) else inputs)]


def backward(loss, inputs):
    for parameter, gradient in zip(inputs, gradients(loss, inputs), strict=True):
        parameter.grad = gradient


class Operations(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.names = set()

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        self.names.add(str(operation))
        return operation(*args, **kwargs or {})


def moved(network):
    for module in network.modules():
        for name, values in module._parameters.items():
            module._parameters[name] = values if values is None else nn.Parameter(on_gpu(*values.shape))
        for name, values in module._buffers.items():
            module._buffers[name] = values if values is None else on_gpu(*values.shape, dtype=values.dtype)
    return network


def on_gpu(*shape, dtype=torch.float32):
    return torch.empty(shape, dtype=dtype, device="cuda")


def evidence_resnet():
    network = resnet.Network(EvidenceResnetOptions(points=128, widths=(4, 8)), 3)
    return network, lambda: network.losses(on_gpu(4, 128), on_gpu(4, 3))["total"]


def evidence_net():
    replicates = Replicates(np.random.default_rng(0).random((4, 64)), np.ones((4, 64), np.float32), np.arange(4))
    network = matching.Network(Describer(replicates.catalogue(np.arange(4))), matching.Judge(2))
    return network, lambda: network(on_gpu(4, 64), on_gpu(4, 64), on_gpu(4, 4, 2))[1].sum()


def rs_mlp_network():
    options = RsMlpOptions(points=64)
    network = rs_mlp.Network(options, 3)
    return network, lambda: sum(losses(network(on_gpu(4, 64)), on_gpu(4, 3), options).values())


def rs_mlp_amounts():
    network = Heads(5, 3, 7)
    return network, lambda: network(on_gpu(4, 5, 7))[1].sum()


def wgan_gp():
    network = nn.ModuleDict({"generator": Generator(3, 4, True), "critic": Critic(3, 4)})

    def loss():
        real, asked = on_gpu(4, 300), on_gpu(4, 3)
        fake = network["generator"](asked, on_gpu(4, LATENT), real)
        penalty = gradient_penalty(lambda x: network["critic"](x, asked), real, fake.detach())
        return network["critic"](fake, asked).mean() + penalty

    return network, loss


@pytest.mark.parametrize("case", [evidence_net, evidence_resnet, rs_mlp_network, rs_mlp_amounts, wgan_gp])
def test_a_step_stays_on_the_gpu_repeats_exactly_and_suits_a_fused_optimiser(case, monkeypatch):
    monkeypatch.setattr(torch.autograd, "grad", gradients)
    monkeypatch.setattr(torch.Tensor, "backward", backward)
    monkeypatch.setattr(features, "CANDIDATES", 3)
    network, loss = case()
    with FakeTensorMode(allow_non_fake_inputs=True), Operations() as operations:
        parameters = list(moved(network).parameters())
        descend(torch.optim.SGD(parameters, foreach=False), loss())
    assert [(each.grad.device.type, each.grad.stride()) for each in parameters] == [
        ("cuda", each.stride()) for each in parameters
    ]
    assert not [name for name in operations.names if any(part in name for part in UNREPEATABLE)]


def test_tf32_is_off_on_a_gpu_and_put_back():
    def precision():
        cudnn = torch.backends.cudnn
        return cudnn.conv.fp32_precision if hasattr(cudnn, "conv") else "tf32" if cudnn.allow_tf32 else "ieee"

    with exact_arithmetic(torch.device("cuda")):
        assert precision() == "ieee" and torch.backends.cudnn.deterministic
    assert precision() == "tf32" and not torch.backends.cudnn.deterministic
