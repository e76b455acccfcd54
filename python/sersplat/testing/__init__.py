"""Conformance suites for plugins of every kind, and a registry to try plugins in. See docs/plugins.md."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any

from sersplat.errors import UsageError
from sersplat.testing import common, decisions, models, preprocessors, quantifiers, readers, simulators, trainables
from sersplat.testing.isolation import isolated
from sersplat.testing.subject import Subject

__all__ = ["SUITES", "Check", "check_plugin", "checks", "isolated"]

SUITES: dict[str, list[Callable[[Subject], None]]] = {
    "reader": [*common.CHECKS, *readers.CHECKS],
    "preprocessor": [*common.CHECKS, *preprocessors.CHECKS],
    "simulator": [*common.CHECKS, *trainables.CHECKS, *simulators.CHECKS],
    "model": [*common.CHECKS, *trainables.CHECKS, *models.CHECKS],
    "decision": [*common.CHECKS, *trainables.CHECKS, *decisions.CHECKS],
    "quantifier": [*common.CHECKS, *trainables.CHECKS, *quantifiers.CHECKS],
}


@dataclass(frozen=True)
class Check:
    """One check of one plugin. Calling it raises if the plugin fails, and `str` gives its name."""

    function: Callable[[Subject], None]
    subject: Subject

    def __call__(self) -> None:
        self.function(self.subject)

    def __str__(self) -> str:
        return self.function.__name__


def checks(
    name: str,
    options: Mapping[str, Any] | None = None,
    *,
    examples: Sequence[str | PathLike[str]] = (),
    skip: Collection[str] = (),
) -> list[Check]:
    """The suite for an installed plugin's kind, for `pytest.mark.parametrize("check", checks(...), ids=str)`.

    Args:
        options: The plugin's options. Give a network few steps: the suite trains it several times.
        examples: For a reader, files that it can read.
        skip: Names of checks to leave out.
    """
    subject = Subject(name, options or {}, examples)
    suite = [Check(function, subject) for function in SUITES[subject.installed.kind]]
    if unknown := set(skip) - set(map(str, suite)):
        raise UsageError(f"no check is called {min(unknown)!r}; there are: {', '.join(map(str, suite))}")
    if subject.installed.kind == "reader" and not examples:
        raise UsageError(f"{name} is a reader: give files that it can read as examples=[...]")
    return [check for check in suite if str(check) not in skip]


def check_plugin(
    name: str,
    options: Mapping[str, Any] | None = None,
    *,
    examples: Sequence[str | PathLike[str]] = (),
    skip: Collection[str] = (),
) -> None:
    """Run all of `checks`, and raise one AssertionError that names each failure."""
    failures: dict[str, Exception] = {}
    for check in checks(name, options, examples=examples, skip=skip):
        try:
            check()
        except Exception as error:  # a faulty plugin can raise anything
            failures[str(check)] = error
    if failures:
        lines = [f"{check}: {e if isinstance(e, AssertionError) else repr(e)}" for check, e in failures.items()]
        first = next(iter(failures.values()))
        raise AssertionError("\n  ".join([f"{name} fails {len(lines)} check(s):", *lines])) from first
