"""The readers of formats other than delimited text, none of them imported yet."""

from sersplat.plugin import Entry

_NUMBERED = tuple("." + "[0-9]" * digits for digits in range(1, 5))
_LABSPEC = (".l6s", ".l6m", ".l6v", ".ngs", ".ngc", ".tsf")

EXPORTS = {
    "a Horiba LabSpec file: in LabSpec, save it as text (.txt) or GRAMS (.spc)": _LABSPEC,
    "a WITec project: in WITec Project, export the spectra as a table (.txt) or as .spc": (".wip", ".wid"),
    "an Andor Solis file: export it as ASCII (.asc) or GRAMS (.spc)": (".sif",),
    "a WiRE 1 or 2 file: open it in WiRE and save it as .wdf or .txt": (".wxd",),
    "a JASCO file: in Spectra Manager, export it as text (.txt) or JCAMP-DX (.dx)": (".jws",),
    "a PerkinElmer file: in Spectrum, export it as .csv or JCAMP-DX (.dx)": (".sp",),
    "an OMNIC series or map: in OMNIC, split it into .spa files or export it as .csv": (".srs", ".mapx"),
    "a TriVista file: in VistaControl, export it as text (.txt) or GRAMS (.spc)": (".tvf", ".tvb"),
    "an Avantes file: in AvaSoft, convert it to ASCII (.txt)": (".raw8", ".rwd8"),
    "an Ocean Optics file: in OceanView or SpectraSuite, save it as text with its header": (".procspec",),
    "an Igor file: save the waves as delimited text": (".ibw", ".pxp"),
    "an R data file: save the spectra with their shifts by write.csv": (".rds", ".rdata", ".rda"),
    "a 7-Zip or RAR archive: unpack it, and give the folder": (".7z", ".rar"),
    "an Origin project: export the worksheet as .csv": (".opj", ".opju"),
    "a pickle, which could run code if opened: save the spectra as .parquet or .npz": (".pkl", ".pickle"),
}
"""For each format that cannot be read, what to do instead, and its endings."""

REFUSED = {suffix: advice for advice, suffixes in EXPORTS.items() for suffix in suffixes}

ENTRIES = [
    Entry(name, f"{__package__}.{target}", api=1, suffixes=suffixes)
    for name, target, suffixes in [
        ("wdf", "wdf:Wdf", (".wdf",)),
        ("spc", "spc:Spc", (".spc",)),
        ("jcamp", "jcamp:Jcamp", (".jdx", ".dx", ".jcamp", ".jcm")),
        ("opus", "opus:Opus", _NUMBERED),
        ("omnic", "omnic:Omnic", (".spa", ".spg")),
        ("spe", "spe:Spe", (".spe",)),
        ("xml", "documents:Xml", (".xml",)),
        ("excel", "excel:Excel", (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")),
        ("numpy", "arrays:Arrays", (".npy", ".npz")),
        ("parquet", "parquet:Parquet", (".parquet", ".pq")),
        ("matlab", "matlab:Matlab", (".mat",)),
        ("hdf5", "hdf5:Hdf5", (".h5", ".hdf5", ".hdf", ".he5", ".nxs", ".nx5", ".cha")),
        ("json", "documents:Json", (".json",)),
        ("unsupported", "unsupported:Unsupported", tuple(REFUSED)),
    ]
]
