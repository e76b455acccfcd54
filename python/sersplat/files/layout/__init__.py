"""Tables of cells to spectra, by their shape.

`table` is a table's first look and its rows. `shapes` tells whether its spectra run along `rows` or down the columns,
where `roles` says what each column holds and `sweeps` cuts them into spectra. `headers`, `labels` and `notes` read its
words. `named` reads a table that holds no spectra, as named columns.
"""

from sersplat.files.layout.grids import grid_columns, grid_spectra
from sersplat.files.layout.named import read_columns, to_numbers
from sersplat.files.layout.table import NoSpectraError

__all__ = ["NoSpectraError", "grid_columns", "grid_spectra", "read_columns", "to_numbers"]
