"""What a report was made from: version, plugins, settings, and hashes of the inputs."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from sersplat.files.escaping import printable
from sersplat.files.folders import Listing
from sersplat.pipeline.method import Method
from sersplat.report.wording import Table, counted, plain

MOST_FILES = 200
LONGEST_COMMAND = 4000


def provenance(inputs: Sequence[Path], command: str, method: Method | None = None) -> list[Table]:
    facts = [["sersplat", version("sersplat")], ["written", f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC"]]
    facts += [["command", plain(command, LONGEST_COMMAND)]] if command else []
    stages: list[list[str]] = []
    if method:
        described = method.describe()
        stages = [_row("conditioning", step) for step in described.pop("conditioning")]
        stages += [row for place, stage in described.pop("plugins").items() for row in _stage_rows(place, stage)]
        wordings = {"sersplat": "trained with sersplat"} | {
            key: f"hash of the {key}" for key in ("library", "standards", "validation")
        }
        facts += [[wordings.get(key, key), plain(value)] for key, value in described.items() if value is not None]
    return [
        Table("Run", ["what", "value"], facts),
        Table("Plugins", ["place", "plugin", "package", "settings"], stages),
        _file_table(inputs),
    ]


def _stage_rows(place: str, stage: dict[str, Any]) -> Iterator[list[str]]:
    yield _row(place.rstrip("0123456789"), stage)
    yield from (_row("↳\N{NO-BREAK SPACE}preprocessing", step) for step in stage["preprocessing"])


def _row(role: str, step: dict[str, Any]) -> list[str]:
    options = ", ".join(f"{key} = {json.dumps(v, ensure_ascii=False)}" for key, v in step["options"].items())
    return [role, plain(step["name"]), plain(f"{step['package']} {step['version']}"), printable(options)]


def _file_table(inputs: Sequence[Path]) -> Table:
    """Past `MOST_FILES`, one hash stands for the rest: that of their hashes in hex, each on a line."""
    rows: list[list[str]] = []
    rest, more = hashlib.sha256(), 0
    for file in (found.path for found in Listing.of(inputs, lambda ending: ending != ".html").found):
        digest = _sha256(file)
        if len(rows) < MOST_FILES:
            rows.append([plain(file), digest])
        else:
            rest.update(f"{digest}\n".encode())
            more += 1
    if more:
        rows.append([f"{counted(more, 'more file')}: the hash of their hashes, one on each line", rest.hexdigest()])
    return Table("Input files", ["file", "SHA-256"], rows)


def _sha256(file: Path) -> str:
    """A pipe cannot be read twice, and a file that could not be analysed must not cost the report."""
    try:
        if file.is_file():
            with file.open("rb") as opened:
                return hashlib.file_digest(opened, "sha256").hexdigest()
    except OSError:
        pass
    return "(not readable)"
