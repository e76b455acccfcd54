"""Tables of cells to spectra, by their shape.

`table` is a table's first look and its rows. `shapes` tells whether its spectra run along `rows` or down the columns,
where `roles` says what each column holds and `sweeps` cuts them into spectra; `ramps` tells axes from spectra.
`headers`, `labels` and `notes` read its words, and `metadata` and `conventions` what they state. `named`
reads a table that holds no spectra, as named columns, and `trees` finds spectra among named arrays.
"""

from sersplat.files.layout.grids import grid_columns, grid_spectra
from sersplat.files.layout.named import read_columns, to_numbers
from sersplat.files.layout.table import CompanionError, NoSpectraError

__all__ = ["CompanionError", "NoSpectraError", "grid_columns", "grid_spectra", "read_columns", "to_numbers"]
