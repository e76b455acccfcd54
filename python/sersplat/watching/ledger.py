"""Which file each sample of a watch came from, what it is called, and its answer."""

from collections.abc import Collection
from dataclasses import replace
from datetime import datetime
from pathlib import PurePosixPath

import numpy as np

from sersplat.data.result import Result
from sersplat.data.spectra import Spectra
from sersplat.files.reading import UniqueNames
from sersplat.watching.arrivals import Arrival
from sersplat.watching.record import Entry, Record


class Ledger:
    """A file that changes keeps its place. One that is renamed or moved is known by its content and time.

    Attributes:
        results: By the entries' numbers.
    """

    def __init__(self, record: Record, folder: str) -> None:
        self._record, self._folder = record, folder
        self.entries = {entry.number: entry for entry in record.entries()}
        self.results: dict[int, Result] = {}
        self._by_key = {entry.key: entry for entry in self.entries.values() if entry.key}
        self._left: dict[int, Entry] = {}
        self._names = {name for entry in self.entries.values() for name in entry.names}

    def note_present(self, keys: Collection[str]) -> None:
        self._left |= {number: entry for number, entry in self.entries.items() if entry.key not in keys}

    def entry_for(self, arrival: Arrival, sha256: str) -> Entry:
        """The entry that the file continues, or else a new one."""
        own = self._by_key.get(arrival.key)
        if own and (own.number not in self._left or own.sha256 == sha256):
            return own
        moved = next((e for e in self._left.values() if (e.sha256, e.stamp) == (sha256, arrival.stamp)), None)
        return moved or Entry(next(reversed(self.entries), 0) + 1, "", arrival.stamp, "", [])

    def labelled(self, entry: Entry, arrival: Arrival, spectra: list[Spectra]) -> list[Spectra]:
        """Under names that no other entry has, and with where and when they were saved."""
        unique = UniqueNames()
        unique.uses = dict.fromkeys(self._names - entry.names, 1)
        within = PurePosixPath(arrival.key).parent
        saved = f"{datetime.fromtimestamp(max(arrival.stamp[1], 0) / 1e9):%Y-%m-%d %H:%M:%S}"
        facts = {"folder": str(self._folder / within), "saved": saved}
        return [
            part.replace(
                names=unique(
                    [f"{within}/{name}" if within.name and name in unique.uses else name for name in part.names]
                ),
                metadata=part.metadata | {key: np.full(len(part), fact, object) for key, fact in facts.items()},
                sources=(),
            )
            for part in spectra
        ]

    def put(self, entry: Entry, arrival: Arrival, sha256: str, spectra: list[Spectra]) -> None:
        if (before := self._by_key.get(arrival.key)) and before.number != entry.number:
            before.key = ""
            self._record.put(before)
            del self._by_key[arrival.key]
        changed = replace(entry, key=arrival.key, stamp=arrival.stamp, sha256=sha256, spectra=spectra)
        self._record.put(changed)
        self._names = self._names - entry.names | changed.names
        self._by_key.pop(entry.key, None)
        self._left.pop(entry.number, None)
        self.entries[entry.number] = self._by_key[arrival.key] = changed

    def in_order(self) -> list[Result]:
        return [self.results[number] for number in sorted(self.results)]
