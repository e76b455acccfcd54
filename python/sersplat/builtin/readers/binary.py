"""The readers of formats other than delimited text, none of them imported yet."""

from sersplat.plugin import Entry

_NUMBERED = tuple("." + "[0-9]" * digits for digits in range(1, 5))

EXPORTS = {
    "a Horiba LabSpec file: in LabSpec, save it as text (.txt) or GRAMS (.spc)": (".l6s", ".l6m", ".ngs", ".ngc"),
    "a WITec project: in WITec Project, export the spectra as a table (.txt) or as .spc": (".wip", ".wid"),
    "a LightField or WinSpec file: export it as .csv or .spc": (".spe",),
    "an Andor Solis file: export it as ASCII (.asc) or GRAMS (.spc)": (".sif",),
    "a WiRE 1 or 2 file: open it in WiRE and save it as .wdf or .txt": (".wxd",),
    "a JASCO file: in Spectra Manager, export it as text (.txt) or JCAMP-DX (.dx)": (".jws",),
    "a PerkinElmer file: in Spectrum, export it as .csv or JCAMP-DX (.dx)": (".sp",),
    "an OMNIC series or map: in OMNIC, split it into .spa files or export it as .csv": (".srs", ".mapx"),
}
"""For each instrument format that cannot be read, what to do instead, and its endings."""

GENERAL = {
    "a MATLAB file: save the spectra with their shifts as .csv": (".mat",),
    "an Origin project: export the worksheet as .csv": (".opj", ".opju"),
    "an HDF5 file, which has no one layout: save the spectra with their shifts as .csv or .npz": (".h5", ".hdf5"),
    "a pickle, which could run code if opened: save the spectra as .parquet or .npz": (".pkl", ".pickle"),
}
"""Likewise for formats that may hold anything, and in a folder are taken for stray files."""

REFUSED = {suffix: advice for advice, suffixes in (EXPORTS | GENERAL).items() for suffix in suffixes}

ENTRIES = [
    Entry(name, f"{__package__}.{target}", api=1, suffixes=suffixes)
    for name, target, suffixes in [
        ("wdf", "wdf:Wdf", (".wdf",)),
        ("spc", "spc:Spc", (".spc",)),
        ("jcamp", "jcamp:Jcamp", (".jdx", ".dx", ".jcamp", ".jcm")),
        ("opus", "opus:Opus", _NUMBERED),
        ("omnic", "omnic:Omnic", (".spa", ".spg")),
        ("excel", "excel:Excel", (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")),
        ("numpy", "arrays:Arrays", (".npy", ".npz")),
        ("parquet", "parquet:Parquet", (".parquet", ".pq")),
        ("unsupported", "unsupported:Unsupported", tuple(REFUSED)),
    ]
]
