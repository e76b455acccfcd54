"""Any baseline of the pybaselines library."""

import difflib
import inspect
import warnings
from typing import Any, Self

import numpy as np
from pydantic import ConfigDict, Field, model_validator

from sersplat import plugin
from sersplat.plugin import Floats, InputError, Preprocessor, Spectra

FEWEST = 10
"""A spectrum with fewer unmasked points is masked whole: most methods would fail on it, and stop the rest."""


def _methods() -> dict[str, Any]:
    from pybaselines import Baseline

    public = {name: found for name, found in inspect.getmembers(Baseline, inspect.isfunction) if name[0] != "_"}
    del public["collab_pls"]  # it would make each spectrum's baseline depend on the others
    return public


class Pybaselines(Preprocessor):
    """Subtract a baseline by any method of pybaselines; further options are that method's arguments."""

    class Options(plugin.Options):
        model_config = ConfigDict(extra="allow")

        method: str = Field("arpls", description="A method of pybaselines.Baseline, such as snip, imodpoly or mor")

        @model_validator(mode="after")
        def _exists(self) -> Self:
            if self.method == "arpls" and not self.model_extra:
                return self  # listing the plugins must not import SciPy
            methods = _methods()
            if self.method not in methods:
                close = difflib.get_close_matches(self.method.lower(), methods) or methods
                raise ValueError(f"pybaselines has no method {self.method!r} for one spectrum; try {', '.join(close)}")
            arguments = list(inspect.signature(methods[self.method]).parameters.values())[2:]
            known = [argument.name for argument in arguments if argument.kind is not argument.VAR_KEYWORD]
            for option in self.model_extra or {}:
                if option not in known:
                    raise ValueError(f"{self.method} has no option {option!r}; its options are: {', '.join(known)}")
            return self

    def apply(self, spectra: Spectra) -> Spectra:
        from pybaselines import Baseline
        from pybaselines.utils import ParameterWarning

        corrected, whole = spectra.intensities.copy(), Baseline(spectra.shifts)
        with warnings.catch_warnings():
            # One for each spectrum whose iteration ends early, which still gives a baseline.
            warnings.simplefilter("ignore", ParameterWarning)
            for name, row in zip(spectra.names, corrected, strict=True):
                known = ~np.isnan(row)
                values = row[known].astype(np.float64)
                if (values == values[:1]).all():
                    row[known] = 0
                    continue
                if len(values) < min(FEWEST, len(row)):
                    row[:] = np.nan
                    continue
                fitter = whole if known.all() else Baseline(spectra.shifts[known])
                row[known] = values - self._baseline(fitter, values, name)
        return spectra.replace(intensities=corrected)

    def _baseline(self, fitter: Any, values: Floats, name: str) -> Floats:
        method = self.options.method
        try:
            baseline = getattr(fitter, method)(values, **self.options.model_extra)[0]
            if not np.isfinite(baseline).all():
                raise ValueError("its baseline is not finite")
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
            raise InputError(
                f"pybaselines' {method} fails on the spectrum {name!r} ({error}): change its options or the method"
            ) from error
        return baseline
