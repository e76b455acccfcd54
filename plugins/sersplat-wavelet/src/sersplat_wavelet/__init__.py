"""Wavelet denoising for sersplat. Every run imports this module, so it only announces the plugin."""

from sersplat.plugin import Entry, hookimpl


@hookimpl
def sersplat_preprocessors() -> list[Entry]:
    return [Entry("wavelet", "sersplat_wavelet.denoise:Wavelet", api=1)]
