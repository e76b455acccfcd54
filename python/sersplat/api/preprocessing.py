"""Preprocessors by themselves, without an analysis."""

from collections.abc import Iterator

from sersplat.data.backends import PluginOptions
from sersplat.data.spectra import Spectra
from sersplat.errors import InputError
from sersplat.pipeline.chain import Preprocessing
from sersplat.pipeline.inputs import Samples, as_chunks
from sersplat.pipeline.settings import Settings
from sersplat.plugin.kinds import Chain


def preprocess(samples: Samples, plugins: Chain, *, options: PluginOptions | None = None) -> Spectra:
    """Run preprocessors in the order given."""
    parts = list(preprocessed(samples, Settings(plugins, options or {})))
    if not parts:
        raise InputError("there are no spectra to preprocess")
    return Spectra.concat(parts)


def preprocessed(samples: Samples, settings: Settings) -> Iterator[Spectra]:
    """As `preprocess`, chunk by chunk."""
    settings.allow("preprocessor", "reader")
    chain = Preprocessing(settings.named("preprocessor"))
    settings.check_used(chain.choices)
    return map(chain, as_chunks(samples))
