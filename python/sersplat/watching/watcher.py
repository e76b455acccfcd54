"""The loop of a watch: scan, read, analyse, write."""

import hashlib
import threading
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import watchfiles

from sersplat.data.limits import Limits
from sersplat.data.result import Result
from sersplat.data.spectra import Spectra
from sersplat.errors import InputError, SersplatError
from sersplat.events import PassedOver, Progress, Unreadable, emit, listening, warn
from sersplat.files.loading import Loader
from sersplat.pipeline.method import Method
from sersplat.report import page
from sersplat.report.analysis import Report
from sersplat.watching.arrivals import Arrival, Arrivals, OneFile
from sersplat.watching.ledger import Ledger
from sersplat.watching.outputs import Output
from sersplat.watching.record import Entry, Record

TICK = 100  # ms
RESCAN = 0.5
"""Seconds between scans that no notification asked for: network shares send none."""
LONGEST_TURN = 1.0
"""Seconds of reading, after which a backlog's table is written so far."""


class Watcher:
    def __init__(
        self,
        folder: Path,
        output: Path,
        report: Path | None,
        method: Method,
        limits: Limits | None,
        record: Record,
        all: bool,
        laser: float | None,
        command: str,
        stop: threading.Event,
        on_update: Callable[[Result, list[Result]], object],
    ) -> None:
        self._folder, self._output, self._report_path = folder, output, report
        self._method, self._all, self._laser, self._command, self._stop = method, all, laser, command, stop
        self._limits, self._on_update = limits, on_update
        self._inputs = [path for path in (method.file, limits.source if limits else None) if path]
        if report:
            page.check_report(report, self._inputs)
        self._arrivals = Arrivals(folder, [output, *method.inputs, *self._inputs], Loader(laser).takes)
        self._ledger = Ledger(record, folder.resolve().name)
        self._table, self._report = Output(self._write_table, 0.5), Output(self._write_report, 2)
        self._failures: dict[str, list[str]] = {}
        self._warnings: dict[str, None] = {}
        self._ending = False
        self._unlisted: list[str] = []
        self._fresh: list[Result] = []
        self._next_scan = 0.0
        self._usual_span = 0.9 * min(float(np.ptp(part.shifts)) for part in method.library.parts)

    def run(self) -> None:
        for entry in self._ledger.entries.values():
            if self._stop.is_set():
                return
            self._resume(entry)
        try:
            self._follow()
        finally:
            self._ending = True
            self._table.refresh(now=True)
            self._report.refresh(now=True)

    def _follow(self) -> None:
        while not self._stop.is_set():
            changes = watchfiles.watch(
                self._folder,
                watch_filter=None,
                stop_event=self._stop,
                step=20,
                debounce=TICK,
                rust_timeout=TICK,
                yield_on_timeout=True,
            )
            while True:
                try:
                    changed = next(changes, None)
                except (OSError, RuntimeError):
                    # The share is away, or the system has no watches to spare. Scans go on without.
                    changed = None
                    self._stop.wait(RESCAN)
                self._turn(bool(changed))
                self._report.refresh()
                if changed is None:
                    break

    def _turn(self, changed: bool = False) -> None:
        if self._ending:
            return
        if changed or time.monotonic() >= self._next_scan:
            self._scan()
        deadline = time.monotonic() + LONGEST_TURN
        for arrival in self._arrivals.due():
            if self._stop.is_set() or time.monotonic() > deadline:
                break
            self._take(arrival)
        self._table.refresh()

    def _scan(self) -> None:
        start = time.monotonic()
        self._arrivals.scan()
        self._next_scan = start + max(RESCAN, 5 * (time.monotonic() - start))
        failures = self._arrivals.listing.failures
        for failure in failures:
            if failure not in self._unlisted:
                warn(f"{failure}. Still watching")
        self._unlisted = failures
        self._ledger.note_present(self._arrivals.present)
        if self._arrivals.present and (gone := self._failures.keys() - self._arrivals.present - {""}):
            self._failures = {key: messages for key, messages in self._failures.items() if key not in gone}
            self._changed()

    def _resume(self, entry: Entry) -> None:
        """Analysed afresh, so that the whole table is this method's."""
        if not entry.spectra:
            return
        try:
            self._ledger.results[entry.number] = self._analyse(entry.spectra)
        except InputError as error:
            self._fail("", [*self._failures.get("", ()), f"{entry.spectra[0].names[0]}: {error}"])
        self._arrivals.done[entry.key] = entry.stamp
        self._changed()

    def _take(self, arrival: Arrival) -> None:
        path = arrival.file.path
        # Whoever can write to a share must not get other files of this computer read.
        if not path.resolve().is_relative_to(self._folder.resolve()):
            self._fail(arrival.key, [f"{path}: it links to a place outside the watched folder: copy it in"])
            self._arrivals.finish(arrival)
            return
        try:
            with path.open("rb") as file:
                sha256 = hashlib.file_digest(file, "sha256").hexdigest()
        except OSError as error:
            # Locked by the instrument, or out of reach: it stays in the queue.
            if arrival.doubted and arrival.unchanged:
                self._fail(arrival.key, [f"{path}: cannot be read yet: {error.strerror}"])
            arrival.doubted = True
            return
        spectra, failures = self._read(arrival)
        span = min((float(np.ptp(part.shifts)) for part in spectra), default=0)
        if not arrival.unchanged:
            self._arrivals.waiting.pop(arrival.key)
        elif not arrival.doubted and (failures or span < self._usual_span):
            arrival.doubted = True
        else:
            self._enter(arrival, sha256, spectra, failures)
            self._usual_span = 0.995 * span or self._usual_span

    def _read(self, arrival: Arrival) -> tuple[list[Spectra], list[str]]:
        source = OneFile(arrival.file, self._arrivals.listing, self._laser)
        try:
            spectra = list(source)
        except InputError:
            return [], source.failures
        except SersplatError as error:
            return [], [f"{arrival.file.path}: {error}"]
        # A table that breaks off gives the rows before the break, as it does in `analyze`.
        return spectra, source.failures

    def _enter(self, arrival: Arrival, sha256: str, spectra: list[Spectra], failures: list[str]) -> None:
        ledger, result = self._ledger, None
        entry = ledger.entry_for(arrival, sha256)
        if spectra := ledger.labelled(entry, arrival, spectra):
            try:
                with listening(lambda event: failures.append(event.message), Unreadable):
                    result = self._analyse(spectra)
            except InputError as error:
                failures.append(str(error) if arrival.file.name in str(error) else f"{arrival.file.path}: {error}")
        elif not failures:
            emit(PassedOver(arrival.file.path))
        if result or entry.spectra:
            try:
                ledger.put(entry, arrival, sha256, spectra if result else [])
            except SersplatError as error:
                # The disk is full or away: the file is tried again.
                arrival.since, arrival.doubted = time.monotonic(), True
                self._fail(arrival.key, [f"{arrival.file.path}: {error}"])
                return
            ledger.results.pop(entry.number, None)
            self._changed()
        if result:
            ledger.results[entry.number] = result
            self._fresh.append(result)
        self._fail(arrival.key, failures)
        self._arrivals.finish(arrival)

    def _analyse(self, spectra: list[Spectra]) -> Result:
        result = self._method.analyze(spectra, limits=self._limits)
        self._warnings |= dict.fromkeys(result.warnings)
        return result

    def _fail(self, key: str, failures: list[str]) -> None:
        """Each is named once, and stays in the report until its file is mended or taken away."""
        before = self._failures.pop(key, [])
        if failures:
            self._failures[key] = failures
        if failures != before:
            self._changed()
        for failure in (failure for failure in failures if failure not in before):
            try:
                emit(Unreadable(failure))
            except InputError:  # no listener took it
                warn(failure)

    def _changed(self) -> None:
        self._table.stale, self._report.stale = True, bool(self._report_path)

    def _write_table(self) -> None:
        if not (results := self._ledger.in_order()):
            return
        whole = Result.concat(results)
        whole.save(self._output, self._all)
        fresh, self._fresh = self._fresh, []
        self._on_update(whole, fresh)

    def _write_report(self) -> None:
        """Drawing the fits takes a while, and new files are answered meanwhile."""
        if not (self._report_path and (results := self._ledger.in_order())):
            return
        report = Report(self._report_path, self._inputs, self._command)
        failures = [failure for failures in self._failures.values() for failure in failures]
        with listening(lambda _: self._turn(), Progress):
            for start in range(0, len(results), 200):
                report.add(Result.concat(results[start : start + 200]))
                self._turn()
            report.write(failures, list(self._warnings))
