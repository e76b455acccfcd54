"""Training on simulated standards, against scikit-learn's PLS with its components chosen by cross-validation.

python -m benchmarks.calibration [STANDARDS ...]
"""

import sys
from functools import partial

import numpy as np
from sklearn.cross_decomposition import PLSRegression
from sklearn.model_selection import GridSearchCV

import sersplat
from benchmarks.common import best_of, table
from benchmarks.simulated import library_of, mixtures_of
from sersplat import Mixtures

SUBSTANCES, CHECKS = 4, 500


def main() -> None:
    library, rows = library_of(SUBSTANCES), []
    for count in map(int, sys.argv[1:] or (25, 1000, 5000)):
        known = mixtures_of(library, count + CHECKS)
        # As weighed out, so that neither can be exact.
        stated = known.amounts * np.random.default_rng(2).lognormal(0, 0.02, known.amounts.shape)
        standards, checks = Mixtures(known.spectra[:count], known.substances, stated[:count]), known.spectra[count:]
        search = GridSearchCV(PLSRegression(), {"n_components": range(1, 16)}, cv=5, scoring="neg_mean_squared_error")
        train, methods = partial(sersplat.train, library, standards=standards), []
        seconds = [
            best_of(lambda train=train, methods=methods: methods.append(train()), 2),
            best_of(partial(search.fit, standards.spectra.intensities, standards.amounts), 2),
        ]
        found = methods[0].analyze(checks).amount, search.predict(checks.intensities)
        errors = [np.sqrt(np.mean((amounts - known.amounts[count:]) ** 2)) for amounts in found]
        rows.append([f"{count:,}", *(f"{each:.1f} s" for each in seconds), *(f"{each:.4f}" for each in errors)])
    print(f"{SUBSTANCES} substances, 1,000 points. PLS: 1 to 15 components, 5 folds.\n")
    print(table(["Standards", "sersplat", "PLS", "RMSE of sersplat", "RMSE of PLS"], rows))


if __name__ == "__main__":
    main()
