"""Attention maps and matched peaks."""

from __future__ import annotations

import numpy as np
import torch

from sersplat.builtin.models.rs_mlp.grid import Grid
from sersplat.builtin.models.rs_mlp.network import Network
from sersplat.builtin.models.rs_mlp.options import STRIDE
from sersplat.builtin.models.rs_mlp.peaks import INTENSITY, POSITION
from sersplat.builtin.networks.runtime import limited_threads, on_device
from sersplat.plugin import Explanation, Floats

SHIFT = "Raman shift (cm⁻¹)"


def explain(
    network: Network, grid: Grid, substances: list[str], inputs: Floats, names: list[str], fractions: Floats
) -> list[Explanation]:
    """For each spectrum, where the attentions look, and the key peaks of the substances whose fraction is not NaN."""
    found, segments, peaks = [], grid.shifts[::STRIDE], _peaks(network, grid, substances)
    for name, spectrum, fraction in zip(names, inputs, fractions, strict=True):
        with limited_threads(), torch.no_grad():
            weights = network.run(on_device(spectrum[None], network.peaks.device))[1]
        position, intensity, matching = (each[0].mean(dim=0).cpu().numpy() for each in weights)
        present = np.flatnonzero(~np.isnan(fraction))
        maps = {"position attention": position.mean(axis=0), "intensity attention": intensity.mean(axis=0)}
        maps |= {f"matching {substances[place]}": matching[place] for place in present}
        series = {label: (segments, values) for label, values in maps.items()}
        found.append(Explanation("Attention", "lines", SHIFT, "weight", series, name))
        matched = {}
        for place in present:
            shifts, heights = peaks[substances[place]]
            matched[substances[place]] = (shifts, heights * fraction[place])
        found.append(Explanation("Matched peaks", "sticks", SHIFT, "relative intensity × fraction", matched, name))
    return found


def feature_library(network: Network, grid: Grid, substances: list[str]) -> Explanation:
    return Explanation("rs_mlp: key peaks", "sticks", SHIFT, "relative intensity", _peaks(network, grid, substances))


def _peaks(network: Network, grid: Grid, substances: list[str]) -> dict[str, tuple[Floats, Floats]]:
    real = [peaks[peaks[:, INTENSITY] > 0] for peaks in network.peaks.cpu().numpy()]
    return {
        name: (grid.shifts[peaks[:, POSITION].astype(np.intp)], peaks[:, INTENSITY])
        for name, peaks in zip(substances, real, strict=True)
    }
