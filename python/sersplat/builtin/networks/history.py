"""What happened during training, as JSON for a `State` and as curves."""

import numpy as np

from sersplat.plugin import Explanation

History = dict[str, list[float]]
"""`step`, each loss's mean since the step before, and `validation` if checkpoints were scored."""


def training_curves(title: str, history: History) -> list[Explanation]:
    steps = np.array(history.get("step", []))
    curves = {name: (steps, np.array(values)) for name, values in history.items() if name != "step"}
    score = curves.pop("validation", None)
    found = [Explanation(f"{title}: training losses", "lines", "step", "loss", curves)] if curves else []
    if score is not None:
        found.append(Explanation(f"{title}: checkpoints", "lines", "step", "validation score", {"score": score}))
    return found
