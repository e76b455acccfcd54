from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

def csv_rows(columns: Sequence[NDArray[Any] | list[str]], rows: int, separator: str) -> bytes:
    """Each array is (rows, any number of columns), and each list one column of text."""
