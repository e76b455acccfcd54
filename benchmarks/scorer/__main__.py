"""Train the scorer of `unmix` on simulated studies, and write its weights into the package."""

from __future__ import annotations

import argparse
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import torch
from safetensors.numpy import save_file

from benchmarks.scorer.examples import Examples, examples, joined
from benchmarks.scorer.network import trained
from benchmarks.scorer.studies import study
from sersplat.builtin.models.unmix.fitter import WEIGHTS

FIRST_SEED = 750
"""The studies before it are kept for testing and for `priors`."""
STUDIES = 10_000
EPOCHS = 8
SEED = 2


def simulated(seed: int) -> Examples:
    return examples(study(seed))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=STUDIES)
    parser.add_argument("--epochs", type=int, default=EPOCHS)
    parser.add_argument("--seed", type=int, default=SEED)
    parser.add_argument("--output", default=WEIGHTS)
    given = parser.parse_args()
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        shown = joined(pool.map(simulated, range(FIRST_SEED, FIRST_SEED + given.studies), chunksize=50))
    torch.set_num_threads(1)
    weights = trained(shown, given.epochs, given.seed).weights()
    save_file({name: np.ascontiguousarray(table) for name, table in weights.items()}, given.output)


if __name__ == "__main__":
    main()
