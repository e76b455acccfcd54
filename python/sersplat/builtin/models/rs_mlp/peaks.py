"""The reference feature library: the key peaks of each substance."""

import numpy as np
from scipy.signal import find_peaks, peak_widths

from sersplat.plugin import Floats

POSITION, INTENSITY, SHARPNESS, WIDTH, AREA = range(5)


def key_peaks(references: Floats, count: int) -> Floats:
    """(K, count, 5) features of the most prominent peaks of (K, L) references, strongest first.

    Position and width (at half height) are in points. Intensity is the prominence and area that times the width,
    both relative to the substance's greatest. Sharpness is the curvature at the top over the prominence.
    Rows beyond a reference's last peak are zeros.
    """
    features = np.zeros((len(references), count, 5), dtype=np.float32)
    for found, reference in zip(features, references, strict=True):
        tops, about = find_peaks(reference, prominence=0.01 * np.ptp(reference))
        if not len(tops):
            continue
        best = np.argsort(-about["prominences"], kind="stable")[:count]
        tops, heights = tops[best], about["prominences"][best]
        widths = peak_widths(reference, tops)[0]
        curvature = 2 * reference[tops] - reference[tops - 1] - reference[tops + 1]
        areas = heights * widths
        found[: len(tops)] = np.column_stack(
            [tops, heights / heights[0], curvature / heights, widths, areas / areas.max()]
        )
    return features
