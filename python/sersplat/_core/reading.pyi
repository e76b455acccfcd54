from collections.abc import Sequence
from os import PathLike
from typing import final

import numpy as np
from numpy.typing import NDArray

@final
class Sheet:
    """A table in a text file. `mark` is the decimal mark, or None to find it."""

    start: int
    """The line of `head` that is read next; at first, the first row of numbers."""
    @staticmethod
    def open(path: str | PathLike[str], mark: str | None) -> Sheet: ...
    @staticmethod
    def of_tabbed(text: str, mark: str | None = None) -> Sheet: ...
    @property
    def separator(self) -> str:
        """A space stands for any run of spaces and tabs."""
    @property
    def mark(self) -> str | None:
        """The decimal mark, if the numbers show it."""
    def head(self, count: int) -> list[str]:
        """The first lines that are not blank."""
    def foot(self) -> list[str]:
        """The lines below the last row that begins with a number; none in a file of over 4 MB."""
    def glance(self) -> tuple[NDArray[np.float64], NDArray[np.uintp]]:
        """The first rows, with NaN for all but numbers, and each column's count of text cells."""
    def next_rows(
        self, is_text: Sequence[bool], across: bool
    ) -> tuple[NDArray[np.float64], list[tuple[list[str], NDArray[np.intp]]]] | None:
        """The next rows' numbers, and each text column as cells with how often each repeats.

        `across` says that a spectrum runs along a row.
        """

def split(line: str, separator: str) -> list[str]: ...
def lines(path: str | PathLike[str], limit: int | None) -> list[str]:
    """The lines that are not blank."""

def records(path: str | PathLike[str], separator: str, limit: int | None) -> list[tuple[int, list[str]]]:
    """The number and the cells of each line that is not blank."""

def numbers(cells: Sequence[str], separator: str, mark: str | None) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """The cells' values, NaN where they have none, and which of them are text."""

def pairs(
    paths: Sequence[str | PathLike[str]], mark: str | None
) -> list[tuple[int, str, list[tuple[list[str], list[str]]], NDArray[np.float64], NDArray[np.float64]]]:
    """Runs of two-column files on one axis: first place, separator, lines above and below, axis and intensities."""
