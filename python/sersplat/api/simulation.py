"""Mixtures simulated from a library."""

import numpy as np

from sersplat.data.backends import FilePath, PluginOptions
from sersplat.data.library import Library
from sersplat.data.mixtures import Mixtures
from sersplat.data.spectra import Floats
from sersplat.errors import UsageError
from sersplat.pipeline.inputs import Samples, as_library
from sersplat.pipeline.method import Method
from sersplat.pipeline.settings import Settings, as_settings
from sersplat.pipeline.training import train_simulator
from sersplat.plugin.devices import check_device
from sersplat.plugin.kinds import Chain


def simulate(
    library: Library | Method | Samples | None,
    plugins: Chain = (),
    *,
    count: int = 100,
    amounts: Floats | None = None,
    options: PluginOptions | None = None,
    config: FilePath | Settings | None = None,
    standards: Mixtures | None = None,
    seed: int | None = None,
    device: str = "auto",
) -> Mixtures:
    """Simulated mixtures: `count` at random, or one for each row of `amounts`.

    The last simulator named makes them, and learns from the one before it if it learns at all. Given a method
    in place of a library, the simulator saved in it is used.
    """
    settings = as_settings(config).updated(plugins, options, seed)
    check_device(device)
    if amounts is not None:
        amounts = np.atleast_2d(np.asarray(amounts, dtype=np.float64))
        count = len(amounts)
    if count < 1:
        raise UsageError(f"count must be at least 1, not {count}")
    if isinstance(library, Method) and library.simulators and not settings.plugins:
        settings.check_used([])
        simulator = library.simulators[-1]
    else:
        settings.allow("simulator", "reader")
        references = library.library if isinstance(library, Method) else as_library(library)
        simulator = train_simulator(references, settings, standards, device)
    return simulator.simulate(count, np.random.default_rng(settings.seed), amounts)
