"""The spectra that a watch has taken in, kept beside its table: they outlast the process and their own files."""

import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import safetensors
import safetensors.numpy
from filelock import FileLock, Timeout

from sersplat.data.spectra import Spectra
from sersplat.errors import InputError, UsageError
from sersplat.files.outputs import check_output
from sersplat.plugin.atomic import atomic_path
from sersplat.watching.arrivals import Stamp

FORMAT = "sersplat watch 1"


@dataclass
class Entry:
    """One file's spectra.

    Attributes:
        number: Its place in the table.
        key: The file's path within the folder, or empty once another file has taken that.
    """

    number: int
    key: str
    stamp: Stamp
    sha256: str
    spectra: list[Spectra]

    @property
    def names(self) -> set[str]:
        return {name for part in self.spectra for name in part.names}


class Record:
    """A file for each entry, written whole or not at all. The table is made from these, never the other way round."""

    def __init__(self, output: Path, folder: Path, inputs: Sequence[Path]) -> None:
        target = check_output(output, inputs)
        self.path = target.with_name(f".{target.name}.watch")
        owner, watched = self.path / "folder.json", os.path.realpath(folder)
        if not owner.exists():
            # The table may lie in the folder, but must not take the place of a spectrum there.
            check_output(output, [folder])
        self.path.mkdir(exist_ok=True)
        self._lock = FileLock(self.path / "lock", timeout=0, thread_local=False)
        try:
            self._lock.acquire()
        except Timeout:
            raise UsageError(f"another watch is writing {output}: stop it, or choose another output") from None
        if not owner.exists():
            with atomic_path(owner) as temporary:
                temporary.write_text(json.dumps(watched), encoding="utf-8")
        elif (before := json.loads(owner.read_text(encoding="utf-8"))) != watched:
            self.close()
            raise UsageError(
                f"{output} holds the samples of {before}: choose another output, or to start afresh delete {self.path}"
            )

    def close(self) -> None:
        self._lock.release()

    def entries(self) -> Iterator[Entry]:
        return map(_read, sorted(self.path.glob("[0-9]*.safetensors")))

    def put(self, entry: Entry) -> None:
        tensors, parts = dict[str, np.ndarray](), []
        for place, part in enumerate(entry.spectra):
            tensors |= {f"{place}/intensities": part.intensities, f"{place}/shifts": np.ascontiguousarray(part.shifts)}
            columns = {key: {name: cells.tolist() for name, cells in vars(part)[key].items()} for key in _COLUMNS}
            parts.append({"names": part.names, **columns})
        about = {"key": entry.key, "stamp": entry.stamp, "sha256": entry.sha256, "parts": parts}
        with atomic_path(self.path / f"{entry.number:09}.safetensors") as temporary:
            temporary.write_bytes(safetensors.numpy.save(tensors, {FORMAT: json.dumps(about, default=str)}))


_COLUMNS = ("metadata", "flags")


def _read(path: Path) -> Entry:
    try:
        with safetensors.safe_open(path, "numpy") as file:
            about, spectra = json.loads(file.metadata()[FORMAT]), []
            for place, part in enumerate(about["parts"]):
                arrays = (file.get_tensor(f"{place}/{name}") for name in ("intensities", "shifts"))
                flags = {flag: np.array(mask, bool) for flag, mask in part["flags"].items()}
                spectra.append(
                    Spectra(next(arrays), next(arrays), part["names"], part["metadata"]).replace(flags=flags)
                )
        return Entry(int(path.stem), about["key"], tuple(about["stamp"]), about["sha256"], spectra)
    except (safetensors.SafetensorError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"{path}: it is damaged ({error}): delete it, and its file will be read again") from None
