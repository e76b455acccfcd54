"""A training run's progress in one file, so that an interrupted run can go on."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from sersplat.builtin.networks.history import History
from sersplat.builtin.networks.weights import load_weights, save_weights, with_prefix
from sersplat.plugin import atomic_path, warn


@dataclass
class Run:
    """`best` holds the weights at the best validation score so far."""

    network: torch.nn.Module
    optimisers: Mapping[str, torch.optim.Optimizer]
    history: History = field(default_factory=dict)
    best: dict[str, NDArray[Any]] = field(default_factory=dict)

    @property
    def steps_done(self) -> int:
        return int(self.history["step"][-1]) if self.history else 0

    def save(self, path: Path) -> None:
        tensors = save_weights(self.network) | self.best
        for name, optimiser in self.optimisers.items():
            for place, moments in optimiser.state_dict()["state"].items():
                for key, value in moments.items():
                    tensors[f"optimiser.{name}.{place}.{key}"] = np.array(value.cpu().numpy(), order="C")
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_path(path) as temporary:
            temporary.write_bytes(save(tensors, {"history": json.dumps(self.history)}))

    def resume(self, path: Path) -> None:
        if not path.exists():
            return
        try:
            with safe_open(os.fspath(path), "numpy") as file:
                tensors, history = {key: file.get_tensor(key) for key in file.keys()}, file.metadata()["history"]  # noqa: SIM118
        except SafetensorError:
            warn(f"the checkpoint {path} is damaged, so training starts again")
            return
        load_weights(self.network, tensors)
        for name, optimiser in self.optimisers.items():
            state: dict[int, dict[str, torch.Tensor]] = {}
            for key, value in with_prefix(tensors, f"optimiser.{name}.").items():
                place, moment = key.split(".")
                state.setdefault(int(place), {})[moment] = value
            optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
        self.history = json.loads(history)
        self.best = {key: value for key, value in tensors.items() if key.startswith("best.")}
