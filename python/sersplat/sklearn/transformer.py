"""Preprocessors as a transformer."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from sersplat import api
from sersplat.data.backends import PluginOptions
from sersplat.data.spectra import Floats
from sersplat.plugin.kinds import Chain
from sersplat.sklearn.base import OnSpectra, shaped


class SpectraTransformer(TransformerMixin, OnSpectra):
    """Run preprocessors in the order given. `plugins` and `options` are those of `sersplat.preprocess`.

    Attributes:
        shifts_: The axis of the output, which `fit` fixes: spectra on another axis are interpolated onto it.
    """

    def __init__(
        self, plugins: Chain = (), *, options: PluginOptions | None = None, shifts: ArrayLike | None = None
    ) -> None:
        self.plugins, self.options, self.shifts = plugins, options, shifts

    def fit(self, X: Any, y: Any = None) -> Self:
        spectra = self._spectra(X)
        self.n_features_in_ = len(spectra.shifts)
        self.shifts_ = api.preprocess(spectra[:1], self.plugins, options=self.options).shifts
        return self

    def transform(self, X: Any) -> Floats:
        check_is_fitted(self)
        spectra = self._spectra(X)
        values = api.preprocess(spectra, self.plugins, options=self.options).on(self.shifts_).intensities
        return shaped(values.copy() if np.may_share_memory(values, spectra.intensities) else values, X)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[Any]:
        """The shifts as text, so that a later step can read the axis from a frame's labels."""
        check_is_fitted(self)
        return np.array([repr(shift) for shift in self.shifts_.tolist()], dtype=object)
