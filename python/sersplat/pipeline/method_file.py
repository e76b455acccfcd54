"""A method as one safetensors file whose header holds JSON. docs/method-file.md gives the layout."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray
from pydantic_core import to_jsonable_python

from sersplat.condition.acquisition import Acquisition
from sersplat.condition.axis import AxisCorrection
from sersplat.condition.scale import Scale
from sersplat.data.discovery import Component, Discovery
from sersplat.data.library import Library
from sersplat.data.mixtures import Mixtures
from sersplat.data.spectra import Spectra
from sersplat.errors import InputError, PluginError, SersplatError
from sersplat.files.outputs import output_path
from sersplat.pipeline.chain import Preprocessing
from sersplat.pipeline.checks import Checks
from sersplat.pipeline.conditioning import Conditioning
from sersplat.pipeline.migration import migrated
from sersplat.pipeline.plan import Plan, Stage
from sersplat.pipeline.settings import Choice, Settings
from sersplat.pipeline.trained import Recipe, Trained
from sersplat.plugin.devices import check_device
from sersplat.plugin.kinds import State
from sersplat.plugin.registry import registry

FORMAT = 2
KNOWN = ("standards", "validation")
Tensors = dict[str, NDArray[Any]]


def save_method(method: Trained, path: Path) -> None:
    with output_path(path, [source for source in method.inputs if source != method.file]) as temporary:
        write_method(with_checks(method), temporary)


def write_method(method: Trained, file: Path) -> None:
    """Over an existing file, such as that of `atomic_path`, and without a copy of the tensors in memory."""
    (tensors, header), mode = _content(method), file.stat().st_mode
    try:
        safetensors.numpy.save_file(tensors, file, header)
    except safetensors.SafetensorError as error:
        raise SersplatError(f"cannot write the method to {file.parent} ({error}): choose another place") from None
    file.chmod(mode)  # safetensors puts a private file in its place


def with_checks(method: Trained) -> Trained:
    """A method that was loaded keeps the answers that it first gave."""
    standards = method.recipe.standards if method.recipe else None
    return replace(method, checks=method.checks or Checks.of(method.plan, method.library, standards))


def method_bytes(method: Trained) -> bytes:
    return safetensors.numpy.save(*_content(method))


def _content(method: Trained) -> tuple[Tensors, dict[str, str]]:
    tensors: Tensors = {}

    def put(place: str, spectra: Spectra, **more: NDArray[Any]) -> dict[str, Any]:
        arrays = {"intensities": spectra.intensities, "shifts": spectra.shifts, **more}
        tensors.update({f"{place}/{name}": np.ascontiguousarray(array) for name, array in arrays.items()})
        # Where the files lay is the owner's business, not that of whoever gets the method.
        metadata = {key: column.tolist() for key, column in spectra.metadata.items() if key not in ("file", "folder")}
        return {"names": spectra.names, "metadata": metadata}

    plan, stages = method.plan, {}
    for place, stage in plan.stages.items():
        state = stage.plugin.state()
        tensors |= {f"{place}/{name}": np.asarray(tensor, order="C") for name, tensor in state.tensors.items()}
        stages[place] = stage.describe() | {"state": state.json}
    content = {
        "provenance": method.provenance,
        "library": [put(f"library{number}", part) for number, part in enumerate(method.library.parts)],
        "substances": method.substances,
        "conditioning": plan.describe()["conditioning"],
        "acquisition": asdict(plan.conditioning.acquisition),
        "scale": asdict(plan.conditioning.scale),
        "axis": method.axis and asdict(replace(method.axis, sources=())),
        "stages": stages,
        "quantifier_named": plan.quantifier_named,
        "notices": method.notices,
        "recipe": None,
        "checks": method.checks and put("checks", method.checks.spectra, answers=method.checks.answers),
    }
    if recipe := method.recipe:
        content["recipe"] = {"parts": len(recipe.library.parts), "settings": vars(recipe.settings)} | {
            key: put(key, known.spectra, amounts=known.amounts) | {"substances": known.substances, "unit": known.unit}
            for key in KNOWN
            if (known := vars(recipe)[key]) is not None
        }
    if learnt := method.learnt:
        components = [
            vars(each) | {"spectrum": put(f"learnt{k}", each.spectrum)} for k, each in enumerate(learnt.components)
        ]
        content["learnt"] = vars(learnt) | {"components": components, "inputs": ()}
    mend = "a plugin's state must be JSON and arrays of numbers"
    if odd := [name for name, tensor in tensors.items() if tensor.dtype.kind not in "biuf"]:
        raise PluginError(f"{mend}: {odd[0]} is of type {tensors[odd[0]].dtype}")
    try:
        text = json.dumps(content, default=_plain)
    except (TypeError, ValueError) as error:
        raise PluginError(f"{mend}: {error}") from error
    return tensors, {"format": f"sersplat {FORMAT}", "method": text, "sha256": _digest(text, tensors)}


def _plain(value: Any) -> Any:
    """Options as a user's program gave them."""
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else to_jsonable_python(value)


def load_method(path: Path, device: str = "auto") -> Trained:
    check_device(device)
    try:
        content, tensors = _verified(path)
        method = _rebuilt(content, tensors, device)
        if axis := content.get("axis"):
            method = replace(method, axis=AxisCorrection(**axis | {"sources": ()}))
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
    if int(version) < 1 or header.get("sha256") != _digest(text, tensors):
        raise InputError("the method was altered or damaged after it was saved: copy or train it again")
    return migrated(int(version), json.loads(text), tensors)


def _digest(text: str, tensors: Mapping[str, NDArray[Any]]) -> str:
    digest = hashlib.sha256(text.encode())
    for name, tensor in sorted(tensors.items()):
        digest.update(json.dumps([name, tensor.dtype.name, tensor.shape]).encode())
        digest.update(np.ascontiguousarray(tensor).reshape(-1).view(np.uint8).data)
    return digest.hexdigest()


def _rebuilt(content: dict[str, Any], tensors: Tensors, device: str) -> Trained:
    def under(place: str) -> dict[str, Any]:
        return {name.partition("/")[2]: tensor for name, tensor in tensors.items() if name.startswith(f"{place}/")}

    def spectra(place: str, stored: dict[str, Any]) -> Spectra:
        return Spectra(tensors[f"{place}/intensities"], tensors[f"{place}/shifts"], stored["names"], stored["metadata"])

    stages = {}
    for place, stored in content["stages"].items():
        stage = stages[place] = Stage.seeing(_choice(stored), [*map(_choice, stored["preprocessing"])])
        stage.plugin.device = device
        stage.plugin.restore(State(stored["state"], under(place)))
    library = Library(*(spectra(f"library{place}", part) for place, part in enumerate(content["library"])))
    library = library.ordered(content["substances"] or library.substances)
    despike, *named = map(_choice, content["conditioning"])
    acquisition, scale = Acquisition(**content["acquisition"]), Scale(**content["scale"])
    plan = Plan(
        Conditioning(despike, Preprocessing(named), library, acquisition, scale),
        stages["model"],
        stages["decision"],
        stages.get("auditor"),
        stages["quantifier"],
        content["quantifier_named"],
        tuple(stage for place, stage in stages.items() if place.startswith("simulator")),
    )
    recipe = None
    if made := content["recipe"]:
        known: dict[str, Any] = {
            key: Mixtures(
                spectra(key, made[key]), made[key]["substances"], tensors[f"{key}/amounts"], made[key]["unit"]
            )
            for key in KNOWN
            if key in made
        }
        recipe = Recipe(Library(*library.parts[: made["parts"]]), Settings(**made["settings"]), **known)
    checks = content["checks"] and Checks(spectra("checks", content["checks"]), tensors["checks/answers"])
    method = Trained(library, plan, content["provenance"], recipe, tuple(content["notices"]), checks)
    if not (learnt := content.get("learnt")):
        return method
    components = [
        Component(
            **each | {"spectrum": spectra(f"learnt{k}", each["spectrum"]), "nearest": [*map(tuple, each["nearest"])]}
        )
        for k, each in enumerate(learnt["components"])
    ]
    return method.knowing(Discovery(**learnt | {"components": components, "inputs": ()}))


def _choice(stored: dict[str, Any]) -> Choice:
    """The file names a plugin and never code: only what is installed can run."""
    name, package = stored["name"], stored["package"]
    if not any((plugin.entry.name, plugin.package) == (name, package) for plugin in registry().installed):
        raise PluginError(f"the method needs the plugin {name!r}: install the package {package} ({stored['version']})")
    return Choice.of(f"{package}:{name}", stored["options"])
