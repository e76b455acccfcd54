"""A method as a classifier or a regressor."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from sersplat import api
from sersplat.data.backends import PluginOptions
from sersplat.data.library import Library
from sersplat.data.mixtures import Mixtures
from sersplat.data.result import Result
from sersplat.data.spectra import Bools, Floats
from sersplat.errors import InputError
from sersplat.pipeline.estimate import completed
from sersplat.pipeline.inputs import Samples, as_library
from sersplat.plugin.kinds import Chain
from sersplat.sklearn.base import OnSpectra, shaped


class _Estimator(OnSpectra):
    def __init__(
        self,
        library: Library | Samples | None = None,
        plugins: Chain = (),
        *,
        options: PluginOptions | None = None,
        shifts: ArrayLike | None = None,
        substances: Sequence[str] | None = None,
        unit: str = "",
        seed: int = 0,
        audit: bool | str = True,
        device: str = "auto",
    ) -> None:
        self.library, self.plugins, self.options, self.shifts = library, plugins, options, shifts
        self.substances, self.unit, self.seed, self.audit, self.device = substances, unit, seed, audit, device

    def fit(self, X: Any = None, y: Any = None) -> Self:
        """Without y, the library alone makes the method."""
        library = as_library(self.library)
        known: dict[str, Any] = {}
        self.substances_ = list(library.substances if self.substances is None else self.substances)
        if y is not None:
            self.substances_ = _labels(y) or self.substances_ or [f"y{k}" for k in range(_table(y).shape[1])]
            spectra, amounts = self._spectra(X), self._aligned(y)
            if len(amounts) != len(spectra):
                raise InputError(f"y has {len(amounts)} rows for {len(spectra)} spectra: give one each")
            self.n_features_in_ = len(spectra.shifts)
            mixtures = Mixtures(spectra, self.substances_, amounts, self.unit)
            library, known = self._training_data(library, mixtures)
        elif None in (places := library.places(self.substances_)):
            raise InputError(f"the library has no {self.substances_[places.index(None)]!r}: add it, or give y")
        self._flat = np.ndim(y) == 1
        settings: dict[str, Any] = {key: getattr(self, key) for key in ("options", "seed", "audit", "device")}
        self.method_ = api.train(library, self.plugins, **settings, **known)
        return self

    def analyze(self, X: Any) -> Result:
        """The whole result, with intervals and flags, for every substance of the method."""
        check_is_fitted(self, "method_")
        return self.method_.analyze(self._spectra(X))

    def _training_data(self, library: Library, known: Mixtures) -> tuple[Library, dict[str, Mixtures]]:
        return library, {"standards": known}

    def _aligned(self, y: Any) -> Floats:
        """(N, K) for `substances_`; a frame's columns are matched by name."""
        table, labels = _table(y), _labels(y)
        if table.shape[1] != len(self.substances_) or (labels and set(labels) != set(self.substances_)):
            raise InputError(
                f"y needs a column for each of {', '.join(self.substances_)}, and has {labels or table.shape[1]}: "
                "name its columns with a frame or with substances=[...]"
            )
        return table[:, [labels.index(name) for name in self.substances_]] if labels else table

    def _figure(self, X: Any, name: str) -> NDArray[Any]:
        """A substance that the training data never held gets 0."""
        values = getattr(self.analyze(X), name)
        places = [-1 if place is None else place for place in self.method_.library.places(self.substances_)]
        return np.column_stack([values, np.zeros(len(values), values.dtype)])[:, places]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


class MixtureClassifier(ClassifierMixin, _Estimator):
    """Which substances each spectrum holds: a multilabel classifier.

    y has a column for each substance, with its presence (0 or 1) or its amount. Amounts serve as standards. Presence
    serves as validation data. Either gives references for the substances that the library lacks.

    Args:
        library: References as measured. Earlier steps of a Pipeline do not reach them, so name preprocessors in
            `plugins`, which apply to references and samples alike.
        substances: The names of y's columns where y is no frame. By default those of the library.
        unit: The unit of y's amounts.

    The other arguments are those of `sersplat.train`.

    Attributes:
        method_: The trained `sersplat.Method`.
        substances_: The columns of the predictions.
    """

    @property
    def classes_(self) -> NDArray[np.intp]:
        """Two substances get 0 and 1 each, since scikit-learn would take [0, 1] for a single label's classes."""
        return (
            np.tile([0, 1], (2, 1))
            if not self._flat and len(self.substances_) == 2
            else np.arange(2 if self._flat else len(self.substances_))
        )

    def predict(self, X: Any) -> Bools:
        present = self._figure(X, "present")
        return shaped(present[:, 0] if self._flat else present, X)

    def predict_proba(self, X: Any) -> Floats:
        """(N, K) that each substance is present; for a y of one dimension, (N, 2) that it is absent and present."""
        probability = self._figure(X, "probability")
        return shaped(np.column_stack([1 - probability, probability]) if self._flat else probability, X)

    def score(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> float:
        """The share of spectra whose set of substances is exactly right."""
        right = (self._figure(X, "present") == (self._aligned(y) > 0)).all(axis=1)
        return float(np.average(right, weights=None if sample_weight is None else np.asarray(sample_weight)))

    def _training_data(self, library: Library, known: Mixtures) -> tuple[Library, dict[str, Mixtures]]:
        if not np.isin(known.amounts, (0, 1)).all():
            return super()._training_data(library, known)
        # As standards, ones and zeros would pass for amounts, so the references lacking are taken from them here.
        added = completed(library, known).parts[len(library.parts) :]
        added = tuple(part.replace(metadata=part.metadata | {"amount": np.full(len(part), np.nan)}) for part in added)
        return Library(*library.parts, *added), {"validation": known}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label, tags.classifier_tags.multi_class = True, False
        return tags


class MixtureRegressor(RegressorMixin, _Estimator):
    """How much of each substance each spectrum holds. X and y are the standards, so the library is optional.

    The arguments and attributes are those of `MixtureClassifier`.
    """

    def predict(self, X: Any) -> Floats:
        """0 for a substance that is not found, and NaN where amounts are withheld."""
        amount = self._figure(X, "amount")
        return shaped(amount[:, 0] if self._flat else amount, X)

    def score(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> float:
        """R², averaged over the substances."""
        return super().score(X, self._aligned(y), sample_weight)


def _labels(y: Any) -> list[str]:
    labels = list(y.columns) if isinstance(y, pd.DataFrame) else [y.name] if isinstance(y, pd.Series) else []
    return labels if all(isinstance(label, str) for label in labels) else []


def _table(y: Any) -> Floats:
    try:
        table = np.asarray(y, dtype=np.float64)
    except (TypeError, ValueError):
        raise InputError(
            "y must hold numbers, a column for each substance: for names, use pandas.get_dummies"
        ) from None
    if table.ndim not in (1, 2) or not (np.isfinite(table) & (table >= 0)).all():
        raise InputError("y must be a table of amounts or of presence, with 0 for a substance that is absent")
    return table[:, None] if table.ndim == 1 else table
