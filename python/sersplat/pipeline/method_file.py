"""A method as one safetensors file whose header holds JSON. docs/method-file.md gives the layout."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from sersplat.data.library import Library
from sersplat.data.spectra import Spectra
from sersplat.errors import InputError, PluginError, SersplatError
from sersplat.files.atomic import atomic_path
from sersplat.pipeline.acquisition import Acquisition
from sersplat.pipeline.chain import Preprocessing
from sersplat.pipeline.method import Method
from sersplat.pipeline.plan import Plan, Stage, check_device
from sersplat.pipeline.settings import Choice
from sersplat.plugin.kinds import State
from sersplat.plugin.registry import registry

FORMAT = 1
Tensors = dict[str, NDArray[Any]]


def save_method(method: Method, path: Path) -> None:
    with atomic_path(path) as temporary:
        temporary.write_bytes(method_bytes(method))


def method_bytes(method: Method) -> bytes:
    tensors: Tensors = {}
    parts, stages = [], {}
    for number, part in enumerate(method.library.parts):
        tensors |= {f"library{number}/intensities": part.intensities, f"library{number}/shifts": part.shifts}
        # Where the files lay is the owner's business, not that of whoever gets the method.
        metadata = {key: column.tolist() for key, column in part.metadata.items() if key not in ("file", "folder")}
        parts.append({"names": part.names, "metadata": metadata})
    for place, stage in method.plan.stages.items():
        state = stage.plugin.state()
        tensors |= {f"{place}/{name}": np.asarray(tensor, order="C") for name, tensor in state.tensors.items()}
        stages[place] = stage.describe() | {"state": state.json}
    content = {"provenance": method.provenance, "acquisition": asdict(method.acquisition)}
    try:
        text = json.dumps(content | {"library": parts, "stages": stages})
        header = {"format": f"sersplat {FORMAT}", "method": text, "sha256": _digest(text, tensors)}
        return safetensors.numpy.save(tensors, header)
    except (TypeError, safetensors.SafetensorError) as error:
        raise PluginError(f"a plugin's state must be JSON and arrays of numbers: {error}") from error


def load_method(path: Path, device: str = "auto") -> Method:
    check_device(device)
    try:
        content, tensors = _verified(path)
        method = _rebuilt(content, tensors, device)
    except SersplatError as error:
        raise (PluginError if isinstance(error, PluginError) else InputError)(f"{path}: {error}") from None
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise InputError(f"{path}: the method's content is not valid ({error!r}): train it again") from error
    return method


def _verified(path: Path) -> tuple[dict[str, Any], Tensors]:
    if not path.is_file():
        raise InputError("no such method file: make one with `sersplat train`")
    try:
        with safetensors.safe_open(path, "numpy") as file:
            header = file.metadata() or {}
            program, _, version = header.get("format", "").partition(" ")
            if program != "sersplat" or not version.isdecimal():
                raise InputError("not a sersplat method: make one with `sersplat train`")
            if int(version) > FORMAT:
                raise InputError(
                    f"a newer sersplat wrote this method (format {version}, not {FORMAT}): upgrade sersplat"
                )
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (not a dict)
    except (OSError, safetensors.SafetensorError) as error:
        raise InputError(f"not a method file, or one that is cut off ({error}): copy or train it again") from None
    text = header.get("method", "")
    if int(version) != FORMAT or header.get("sha256") != _digest(text, tensors):
        raise InputError("the method was altered or damaged after it was saved: copy or train it again")
    return json.loads(text), tensors


def _digest(text: str, tensors: Mapping[str, NDArray[Any]]) -> str:
    digest = hashlib.sha256(text.encode())
    for name, tensor in sorted(tensors.items()):
        digest.update(json.dumps([name, tensor.dtype.name, tensor.shape]).encode())
        digest.update(tensor.tobytes())
    return digest.hexdigest()


def _rebuilt(content: dict[str, Any], tensors: Tensors, device: str) -> Method:
    def under(place: str) -> dict[str, Any]:
        return {name.partition("/")[2]: tensor for name, tensor in tensors.items() if name.startswith(f"{place}/")}

    stages = {}
    for place, stored in content["stages"].items():
        stage = stages[place] = Stage(_choice(stored), Preprocessing([*map(_choice, stored["preprocessing"])]))
        stage.plugin.device = device
        stage.plugin.restore(State(stored["state"], under(place)))
    simulators = tuple(stage for place, stage in stages.items() if place.startswith("simulator"))
    return Method(
        Library(*(Spectra(**under(f"library{place}"), **part) for place, part in enumerate(content["library"]))),
        Plan(stages["model"], stages["decision"], stages.get("auditor"), simulators),
        Acquisition(**content["acquisition"]),
        content["provenance"],
    )


def _choice(stored: dict[str, Any]) -> Choice:
    """The file names a plugin and never code: only what is installed can run."""
    name, package = stored["name"], stored["package"]
    if not any((plugin.entry.name, plugin.package) == (name, package) for plugin in registry().installed):
        raise PluginError(f"the method needs the plugin {name!r}: install the package {package} ({stored['version']})")
    return Choice.of(f"{package}:{name}", stored["options"])
