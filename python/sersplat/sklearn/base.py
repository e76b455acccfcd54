"""What the wrappers share: spectra from X, and plugin options as parameters."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator

from sersplat.data.backends import PluginOptions
from sersplat.data.spectra import Spectra
from sersplat.errors import InputError


class OnSpectra(BaseEstimator):
    shifts: ArrayLike | None
    options: PluginOptions | None

    def set_params(self, **params: Any) -> Self:
        """Also takes a plugin's option as `plugin__option`, so that a grid can name one."""
        nested = {key: params.pop(key) for key in list(params) if "__" in key}
        super().set_params(**params)
        for key, value in nested.items():
            plugin, _, option = key.partition("__")
            options: Mapping[str, Any] = self.options or {}
            self.options = {**options, plugin: {**options.get(plugin, {}), option: value}}
        return self

    def _spectra(self, X: Any) -> Spectra:
        if isinstance(X, Spectra):
            return X
        # A frame made from a bare array is labelled 0, 1, 2, which are no shifts.
        if isinstance(X, pd.DataFrame) and not X.columns.equals(pd.RangeIndex(X.shape[1])):
            try:
                return Spectra.from_frame(X)
            except InputError:
                if self.shifts is None:
                    raise
        if self.shifts is None:
            raise InputError(
                f"X has no Raman shifts: give {type(self).__name__}(shifts=...), or a frame whose columns are "
                'labelled with them. In a Pipeline, call .set_output(transform="pandas") to pass them on'
            )
        return Spectra(X, self.shifts)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def shaped(values: NDArray[Any], X: Any) -> NDArray[Any]:
    return values.reshape(X.shape[:-1] + values.shape[1:]) if isinstance(X, np.ndarray) and X.ndim > 2 else values
