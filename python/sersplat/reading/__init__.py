"""What a reader needs beyond `sersplat.plugin`. The bundled readers use nothing else."""

from sersplat.files.archives import unpacked_limit
from sersplat.files.axes import laser_line, raman_shifts
from sersplat.files.delimited import text_lines, text_spectra, two_column_spectra
from sersplat.files.layout import CompanionError, NoSpectraError, grid_spectra, to_numbers
from sersplat.files.layout.conventions import stated_settings
from sersplat.files.layout.metadata import names_and_metadata
from sersplat.files.layout.table import Hints
from sersplat.files.layout.trees import Array, Tree, tree_spectra
from sersplat.files.table_readers import sheets
from sersplat.reading.guarded import GuardedReader, Relabelled, chunk_rows, not_raman, require

__all__ = [
    "Array",
    "CompanionError",
    "GuardedReader",
    "Hints",
    "NoSpectraError",
    "Relabelled",
    "Tree",
    "chunk_rows",
    "grid_spectra",
    "laser_line",
    "names_and_metadata",
    "not_raman",
    "raman_shifts",
    "require",
    "sheets",
    "stated_settings",
    "text_lines",
    "text_spectra",
    "to_numbers",
    "tree_spectra",
    "two_column_spectra",
    "unpacked_limit",
]
