"""The bundled preprocessors."""

from sersplat.plugin import Entry, hookimpl

_MODULES = {
    "axis": ("crop", "resample"),
    "noise": ("despike", "savgol"),
    "baselines": ("modpoly", "asls", "arpls", "airpls"),
    "scaling": ("minmax", "vector", "snv", "power"),
}


@hookimpl
def sersplat_preprocessors() -> list[Entry]:
    fused = [
        Entry(name, f"{__name__}.{module}:{name.title()}", api=1)
        for module, names in _MODULES.items()
        for name in names
    ]
    return [*fused, Entry("pybaselines", f"{__name__}.adapter:Pybaselines", api=1)]
