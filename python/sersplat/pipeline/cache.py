"""Trained methods kept between runs, by what they were trained on and with."""

import hashlib
import json
import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from sersplat.data.spectra import Spectra
from sersplat.pipeline.plan import Plan


def cache_folder() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("SERSPLAT_CACHE") or user_cache_path("sersplat"))


def content_hash(parts: Iterable[Spectra], *extra: Any) -> str:
    """SHA-256 of the spectra's numbers, names and metadata, wherever their files lie."""
    digest = hashlib.sha256(json.dumps(extra, default=np.ndarray.tolist).encode())
    for part in parts:
        labels = {key: column.tolist() for key, column in part.metadata.items() if key not in ("file", "folder")}
        digest.update(json.dumps([part.names, labels, part.intensities.shape], sort_keys=True, default=str).encode())
        digest.update(part.shifts.tobytes())
        digest.update(part.intensities.data)
    return digest.hexdigest()


def cache_key(plan: Plan, provenance: dict[str, Any], options: Any) -> str:
    """The plugins' source counts too, because a version number does not change with each edit."""
    described = [provenance, options, plan.describe()]
    digest = hashlib.sha256(json.dumps(described, sort_keys=True, default=str).encode())
    for package in sorted({type(stage.plugin).__module__.partition(".")[0] for stage in plan.stages.values()}):
        origin = Path(getattr(sys.modules[package], "__file__", None) or "")
        for source in sorted(origin.parent.rglob("*.py")) if origin.stem == "__init__" else [origin]:
            digest.update(source.read_bytes() if source.is_file() else b"")
    return digest.hexdigest()[:32]
