"""Each network's inference against plain eager float32 PyTorch on the same weights.

python -m benchmarks.inference [--threads N]

The plain network runs in evaluation and inference mode, at several batch sizes. Speed does not depend on how
long a network has trained, so these train only briefly.
"""

import argparse
import time
from functools import partial

import numpy as np
import torch

import sersplat
from benchmarks.common import best_of, hardware, table, threads
from sersplat import demo
from sersplat.builtin.simulators.wgan_gp.networks import LATENT

PER_CLASS, STEPS = 292, 50
BATCHES = (32, 64, 256, 2048)


def networks(device):
    """Each plugin by name, with what its network is fed."""
    library, spectra = demo.library(), demo.samples(PER_CLASS).spectra
    for name in ("evidence_net", "rs_mlp"):
        method = sersplat.train(library, [name], options={name: {"steps": STEPS}}, audit=False, device=device)
        seen = sersplat.preprocess(spectra, chain) if (chain := method.model.preprocessing(library)) else spectra
        yield name, method.model, [method.model.inputs(seen)]
    options = {"wgan_gp": {"steps": STEPS, "mixtures": 256}}
    (simulator,) = sersplat.train(library, ["wgan_gp"], options=options, device=device).simulators
    rng = np.random.default_rng(0)
    sizes = (len(library.substances), LATENT, len(spectra.shifts))
    yield "wgan_gp", simulator, [rng.random((len(spectra), size)) for size in sizes]


def eager(network, inputs, batch):
    device = next(network.parameters()).device
    with torch.inference_mode():
        batches = zip(*(torch.from_numpy(values).split(batch) for values in inputs), strict=True)
        outputs = [network(*(values.to(device) for values in each)) for each in batches]
        return torch.cat([each[0] if isinstance(each, tuple) else each for each in outputs]).cpu().numpy()


def compare(device, clock):
    for name, plugin, inputs in networks(device):
        inputs = [np.ascontiguousarray(values, dtype=np.float32) for values in inputs]
        ours, plain = plugin.runner(*inputs)[0], eager(plugin.network, inputs, BATCHES[-1])
        jobs = [partial(plugin.runner, *inputs), *(partial(eager, plugin.network, inputs, size) for size in BATCHES)]
        # In turns, so that a slow spell of the machine costs them all alike.
        fused, *seconds = np.min([[best_of(job, 1, clock) for job in jobs] for _ in range(5)], axis=0)
        yield [
            f"`{name}`",
            device,
            f"{1e6 * fused / len(ours):.0f}",
            *(f"{each / fused:.1f}×" for each in seconds),
            f"{np.abs(ours - plain).max():.0e}",
            "–" if name == "wgan_gp" else f"{np.mean((ours > 0) == (plain > 0)):.2%}",
        ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--cpu-time", action="store_true", help="count CPU time, for one thread on a busy machine")
    arguments = parser.parse_args()
    torch.set_num_threads(arguments.threads)
    clock = time.process_time if arguments.cpu_time else time.perf_counter
    devices = ["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"]
    with threads(arguments.threads):
        rows = [row for device in devices for row in compare(device, clock)]
    against = [f"Against batches of {size}" for size in BATCHES]
    print(f"{hardware()}, {arguments.threads} thread(s)\n")
    print(table(["Network", "Device", "µs a spectrum", *against, "Largest difference", "Same calls"], rows))
