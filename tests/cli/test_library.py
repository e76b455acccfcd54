from instrument_files import SHIFTS, counts

from sersplat import Spectra
from sersplat.files.spectra_table import write_spectra


def test_substances_and_findings_are_shown_with_names_as_text(cli, tmp_path):
    spectra = Spectra(counts(3), SHIFTS, ["[/red]a", "[/red]a", "b\x1b[2J"], {"amount": [1, 5, 2], "unit": "mM"})
    write_spectra(path := tmp_path / "library.csv", [spectra], label="substance")
    status, out, _ = cli("library", path)
    assert status == 0
    shown = " ".join(out.split())
    assert "[/red]a 2 400 to 1800 1 to 5 mM" in shown
    assert "alike: [/red]a and b\\x1b[2J are too alike" in shown
