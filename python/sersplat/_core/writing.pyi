from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

def csv_rows(columns: Sequence[NDArray[Any] | list[str] | None], rows: int, separator: str) -> bytes: ...
