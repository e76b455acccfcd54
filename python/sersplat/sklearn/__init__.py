"""Preprocessors and methods as scikit-learn estimators, for `Pipeline`, `clone` and `GridSearchCV`.

X has a spectrum in each row: a frame whose columns are labelled with Raman shifts, or an array with `shifts=`.
NaN marks a point that cannot be used. Once fitted, they also take a map as (rows, columns, L) and keep its shape.
"""

from sersplat.sklearn.estimators import MixtureClassifier, MixtureRegressor
from sersplat.sklearn.transformer import SpectraTransformer

__all__ = ["MixtureClassifier", "MixtureRegressor", "SpectraTransformer"]
