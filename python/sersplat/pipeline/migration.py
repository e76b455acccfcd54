"""The content of older method files, rewritten as the present format has it."""

import math
from typing import Any

from sersplat.pipeline.settings import DEFAULT_QUANTIFIER, DESPIKE

Content = dict[str, Any]
UNMIX_PRIORS = {
    "substances": 2.5,
    "trace": 0.04,
    "floor": 0.003,
    "response": 0.05,
    "resolution": 0.12,
    "band_shift": 1.4,
    "band_width": 1.2,
    "replicates": 3.0,
    "leftover": 5.5,
}
"""Options of format 1 that `unmix` now estimates, with their defaults."""


def migrated(version: int, content: Content, tensors: Content) -> tuple[Content, Content]:
    for step in (_from_format_1,)[version - 1 :]:
        step(content, tensors)
    return content, tensors


def _from_format_1(content: Content, tensors: Content) -> None:
    """There `unmix` held the calibration, and only the model saw the preprocessors that the user named."""
    stages, version = content["stages"], content["provenance"]["sersplat"]
    bundled = {"package": "sersplat", "version": version}
    quantifier = {"name": DEFAULT_QUANTIFIER, **bundled, "options": {}, "preprocessing": [], "state": {}}
    despike = {"name": DESPIKE, **bundled, "options": {}}
    notices = []
    for place, stage in stages.items():
        if stage["package"] == "sersplat":
            _networks_of_format_1(stage)
        if (stage["package"], stage["name"]) != ("sersplat", "unmix"):
            continue
        quantifier["options"] = {
            key: stage["options"].pop(key) for key in ("internal_standard", "internal_amount", "fractions")
        }
        notices += _unmix_options(stage["options"])
        steps = stage["preprocessing"]
        despike = steps[0] if steps and steps[0]["name"] == DESPIKE else despike
        quantifier["preprocessing"] = steps
        if calibration := stage["state"].pop("calibration", None):
            quantifier["state"] = calibration | {"substances": stage["state"]["substances"]}
            quantifier["state"] |= {"mixed": False, "learnt": None, "findings": None}
            tensors["quantifier/table"] = tensors.pop(f"{place}/calibration")
    stages["quantifier"] = quantifier
    del content["acquisition"]["varied"]
    content |= {"substances": None, "conditioning": [despike], "scale": {}, "quantifier_named": False}
    content |= {"notices": notices, "checks": None, "recipe": _recipe(content)}


def _unmix_options(options: Content) -> list[str]:
    """`caution` multiplied the variances, by 1.2 unless set. It now divides the odds, as much as that did at z = 3."""
    options["caution"] = min(math.exp(min(4.5 * (options["caution"] / 1.2 - 1), 10)), 1000)
    given = {name: options.pop(name) for name in UNMIX_PRIORS}
    return [
        f"this method set unmix.{name} to {value:g}, which is now estimated from each sample"
        for name, value in given.items()
        if value != UNMIX_PRIORS[name]
    ]


def _networks_of_format_1(stage: Content) -> None:
    """There was no matcher, and `evidence_net` named the paper's network."""
    if stage["name"] == "evidence_net":
        stage["name"] = "evidence_resnet"
    elif stage["name"] == "rs_mlp":
        del stage["options"]["tuning_steps"]
        stage["options"]["scenes"] = 0


def _recipe(content: Content) -> Content | None:
    """None where known mixtures went into the method, since the file does not hold them."""
    provenance, stages = content["provenance"], content["stages"]
    if provenance["standards"] or provenance["validation"]:
        return None
    named = [stage for place, stage in stages.items() if place not in ("auditor", "quantifier")]
    steps = [step for step in stages["model"]["preprocessing"] if stages["model"]["name"] == "unmix"]
    plugins = [{"name": f"{each['package']}:{each['name']}", **each["options"]} for each in (*steps, *named)]
    moved = {key: value for key, value in stages["quantifier"]["options"].items() if value is not None}
    options = {DEFAULT_QUANTIFIER: moved} if moved else {}
    settings = {"plugins": plugins, "options": options, "seed": provenance["seed"], "audit": "auditor" in stages}
    return {"parts": len(content["library"]), "settings": settings}
