"""Small files in the instruments' formats, written from the formats' descriptions."""

import io
import struct

import numpy as np

SHIFTS = np.linspace(1800.0, 400.0, 351)  # descending, as most instruments write them


def counts(rows=1):
    """Whole numbers, so that every format holds them exactly."""
    bands = 50 + 900 * np.exp(-(((SHIFTS - 1000) / 15) ** 2))
    return np.random.default_rng(0).poisson(bands, (rows, len(SHIFTS))).astype(np.float64)


def assert_holds(spectra, values, shifts=SHIFTS):
    order = np.argsort(shifts)
    np.testing.assert_allclose(spectra.shifts, shifts[order], atol=0.02)
    np.testing.assert_array_equal(spectra.intensities, np.atleast_2d(values)[:, order])


def floats(values):
    return np.asarray(values, "<f4").tobytes()


def _properties(items):
    """A WiRE property set of integers, text and further sets."""
    data = b""
    for key, (name, value) in enumerate(items.items(), start=0x8000):
        data += struct.pack("<cBHI", b"k", 0, key, len(name)) + name.encode()
        if isinstance(value, int):
            data += struct.pack("<cBHi", b"i", 0, key, value)
        else:
            kind, body = (b"u", value.encode()) if isinstance(value, str) else (b"p", _properties(value))
            data += struct.pack("<cBHI", kind, 0, key, len(body)) + body
    return data


def wdf(values, axis=SHIFTS, unit=1, planned=None, origins=(), flags=0, scan=None):
    """`origins` are (kind, unit, an 8-byte value for each planned spectrum)."""
    (count, points), planned = values.shape, planned or len(values)
    header = bytearray(496)
    struct.pack_into("<Q", header, 0, flags)
    struct.pack_into("<IQQIIII", header, 44, points, planned, count, 3, 1, points, len(origins))
    struct.pack_into("<f", header, 140, 1e7 / 785)
    lists = [struct.pack("<II16s", kind, unit, b"") + np.asarray(cells).tobytes() for kind, unit, cells in origins]
    scan = _properties({"NamedItems": {"Scan": {"Exposure Time": 500} | (scan or {})}})
    instrument = _properties({"ND Transmission %": "10", "Microscope": {"Objective name": "x50 L"}})
    blocks = {
        b"WDF1": header,
        b"DATA": floats(values).ljust(4 * planned * points, b"\0"),
        b"XLST": struct.pack("<II", 19, unit) + floats(axis),
        b"ORGN": struct.pack("<I", len(lists)) + b"".join(lists),
        b"WXDM": b"PSET" + struct.pack("<I", len(scan)) + scan,
        b"WXIS": b"PSET" + struct.pack("<I", len(instrument)) + instrument,
    }
    return b"".join(name + struct.pack("<IQ", 0, 16 + len(body)) + body for name, body in blocks.items())


def spc(values, axis=SHIFTS, x="even", y="<f4", kinds=(13, 4, 0), log="", planes=None):
    """`x` is even, shared, own or directory; `kinds` are the codes of the x, y and z units.

    `planes` are their number, their distance and the code of its unit.
    """
    count, points = values.shape
    flags = (y == "<i2") | 4 * (count > 1) | {"even": 0, "shared": 0x80}.get(x, 0xC0)
    exponent = {"<f4": -128, "<i2": 14, "<i4": 20}[y]
    stored = values if y == "<f4" else values * 2.0 ** (8 * int(y[-1]) - exponent)
    subfiles = [
        struct.pack("<BbHfffI12x", 0, exponent if count > 1 else 0, number, 2.0 * number, 2.0 * number + 2, 0, points)
        + (floats(axis + number) if flags & 0x40 else b"")
        + row.astype(y).tobytes()
        for number, row in enumerate(stored)
    ]
    body = (floats(axis) if x == "shared" else b"") + b"".join(subfiles[:: -1 if x == "directory" else 1])
    declared = {"own": 0, "directory": 512 + len(body)}.get(x, points)
    if x == "directory":
        size = len(subfiles[0])
        body += b"".join(struct.pack("<IIf", 512 + size * (count - 1 - n), size, 0) for n in range(count))
    header = bytearray(512)
    struct.pack_into("<BBBbIddIBBB", header, 0, flags, 0x4B, 0, exponent, declared, axis[0], axis[-1], count, *kinds)
    if planes:
        struct.pack_into("<IfB", header, 316, *planes)
    if log:
        struct.pack_into("<I", header, 248, 512 + len(body))
        body += struct.pack("<III52x", 64 + len(log), 4096, 64) + log.encode()
    return bytes(header) + body


def old_spc(values):
    """The old layout, whose 32-bit integers have their high half first."""
    header = struct.pack("<BBhfffBB", 4 * (len(values) > 1), 0x4D, 20, len(SHIFTS), SHIFTS[0], SHIFTS[-1], 13, 4)
    halves = (values * 2**12).astype("<i4").view("<u2").reshape(len(values), -1, 2)[:, :, ::-1]
    return header.ljust(224, b"\0") + b"".join(struct.pack("<Bb30x", 0, 20) + row.tobytes() for row in halves)


def _parameters(**given):
    data = b""
    for key, value in given.items():
        kind = [int, float, str].index(type(value))
        body = value.encode().ljust(4, b"\0") if kind == 2 else struct.pack("<" + "id"[kind], value)
        data += struct.pack("<4shh", key.encode(), kind, len(body) // 2) + body
    return data + b"END\0\0\0\0\0"


def opus(values, kind=10, integers=False):
    """A single-channel block first, as in real files, then the result of the given kind: 10 Raman, 4 absorbance."""
    count, points = values.shape
    about = {"NPT": points, "FXV": float(SHIFTS[0]), "LXV": float(SHIFTS[-1]), "CSF": 0.5, "DXU": "WN"}
    result, data = 15 | kind << 10, (2 * values).astype("<i4" if integers else "<f4")
    body = data.tobytes()
    if count > 1:
        result |= 2 << 19
        notes = [struct.pack("<104xd24xdd", 0.5, 10.0 + 3 * number, 0) for number in range(count)]
        body = struct.pack("<6i", 0, count, 24, 4 * points, len(notes[0]), 0)
        body += b"".join(row.tobytes() + note for row, note in zip(data, notes, strict=True))
    blocks = {
        7 | 1 << 10: floats(np.ones(points)),
        7 | 1 << 10 | 16: _parameters(**about),
        result: body,
        result | 16: _parameters(DPF=1 + integers, **about),
        2 << 4: _parameters(ITM=2000, RLP=500, SRL=25, NSS=4, RLW=1e7 / 1064),
    }
    start, directory = 24 + 12 * len(blocks), b""
    for code, block in blocks.items():
        directory += struct.pack("<3i", code, len(block) // 4, start)
        start += len(block)
    return b"\n\n\xfe\xfe" + struct.pack("<d3i", 920622, 24, 5, 5) + directory + b"".join(blocks.values())


def omnic(values, kinds=(32, 31)):
    """`kinds` are the codes of the x and y units."""
    about = bytearray(240)
    struct.pack_into("<IIIff", about, 4, values.shape[1], *kinds, SHIFTS[0], SHIFTS[-1])
    struct.pack_into("<f", about, 96, 1e7 / 532)
    blocks = []
    for number, row in enumerate(values):
        blocks += [(2, about), (3, floats(row)), (107, f"spot {number}".encode().ljust(260, b"\0"))]
    start, directory = 320 + 16 * len(blocks), b""
    for key, block in blocks:
        directory += struct.pack("<BxII6x", key, start, len(block))
        start += len(block)
    header = b"Spectral Data File".ljust(294, b"\0") + struct.pack("<H8x", len(blocks))
    return header + directory + bytes(16) + b"".join(block for _, block in blocks)


def _squeezed(value, positive="@ABCDEFGHI", negative=" abcdefghi"):
    digits = str(abs(value))
    return (negative if value < 0 else positive)[int(digits[0])] + digits[1:]


def _jcamp_line(row, form):
    if form in ("AFFN", "PAC"):
        return "".join(f" {value:.4E}" if form == "AFFN" else f"{value:+d}" for value in row)
    tokens = [_squeezed(value) for value in row]
    if "DIF" in form:
        tokens[1:] = [_squeezed(step, "%JKLMNOPQR", " jklmnopqr") for step in np.diff(row)]
    line, place = "", 0
    while place < len(tokens):
        run = 1
        while "DUP" in form and tokens[place + run : place + run + 1] == [tokens[place]]:
            run += 1
        line += tokens[place] + (_squeezed(run, " STUVWXYZs") if run > 1 else "")
        place += run
    return line


def jcamp(values, form="DIFDUP", kind="RAMAN SPECTRUM", unit="COUNTS", title="spot"):
    (row,) = (2 * values).astype(int)
    if form == "XY":
        table = ["(XY..XY)", *(f"{x / 4}, {y};" for x, y in zip(SHIFTS, row, strict=True))]
    else:
        check = "DIF" in form  # a line then ends with the value that begins the next
        starts = sorted({*range(0, len(row), 25), *[len(row) - 1] * check})
        table = ["(X++(Y..Y))", *(f"{SHIFTS[i] / 4:g}{_jcamp_line(row[i : i + 25 + check], form)}" for i in starts)]
    records = {"TITLE": title, "JCAMP-DX": "5.01 $$ a comment", "DATA TYPE": kind, "XUNITS": "1/CM", "YUNITS": unit}
    records |= {"FIRSTX": SHIFTS[0], "LASTX": SHIFTS[-1], "XFACTOR": 4, "YFACTOR": 0.5, "NPOINTS": len(row)}
    records |= {"XYDATA": " $$ note\r\n".join(table), "END": ""}
    return "".join(f"##{label}={value}\r\n" for label, value in records.items()).encode()


NANOMETRES = 1e7 / (1e7 / 785 - SHIFTS[::-1])


def lightfield(values, method="Sum", rows=1):
    """SPE 3: each frame is followed by the tick at which its exposure began."""
    count, size = len(values) // rows, 4 * values.shape[1] * rows
    frames = values[:, ::-1].reshape(count, -1)
    body = b"".join(floats(frame) + struct.pack("<q", 7000 + 2500 * number) for number, frame in enumerate(frames))
    header, width = bytearray(4100), values.shape[1]
    struct.pack_into("<Q", header, 678, 4100 + len(body))
    struct.pack_into("<f", header, 1992, 3)
    footer = f"""<SpeFormat version="3.0" xmlns="http://www.princetoninstruments.com/spe/2009"><DataFormat>
<DataBlock type="Frame" count="{count}" pixelFormat="MonochromeFloating32" size="{size}" stride="{size + 8}"
 metaFormat="1" calibrations="1"><DataBlock type="Region" count="1" width="{width}" height="{rows}" size="{size}"
 stride="{size}" calibrations="2,3"/></DataBlock></DataFormat><MetaFormat><MetaBlock id="1">
<TimeStamp event="ExposureStarted" type="Int64" bitDepth="64" resolution="1000" absoluteTime="2024-01-01T10:00:00Z"/>
</MetaBlock></MetaFormat><Calibrations><WavelengthMapping id="1" orientation="Normal" laserLine="785">
<Wavelength>{",".join(map(str, [*range(780, 790), *NANOMETRES]))}</Wavelength></WavelengthMapping>
<SensorInformation id="2" orientation="Normal" height="100" width="{width + 10}"/>
<SensorMapping id="3" x="10" y="0" height="100" width="{width}" xBinning="1" yBinning="{100 // rows}"/></Calibrations>
<DataHistories><ShutterTiming><ExposureTime type="Double">500</ExposureTime></ShutterTiming><FrameCombination>
<Method>{method}</Method><FramesCombined>3</FramesCombined></FrameCombination></DataHistories></SpeFormat>"""
    return bytes(header) + body + footer.encode()


def winspec(values):
    """SPE 2, calibrated in Raman shifts by a polynomial of the pixel's number, from 1."""
    header = bytearray(4100)
    fields = [(10, "f", 0.1), (42, "H", values.shape[1]), (108, "h", 3), (656, "H", 1), (668, "i", 4)]
    fields += [(1446, "i", len(values)), (1992, "f", 2.5), (3098, "4b", 1, 6, 6, 1), (3263, "2d", 1804, -4)]
    for place, layout, *numbers in fields:
        struct.pack_into(f"<{layout}", header, place, *numbers)
    return bytes(header) + values.astype("<u2").tobytes()


def labspec_xml(values, unit="Cnt"):
    """A map with two points in each column."""

    def element(**fields):
        return "<LSX>" + "".join(f'<LSX ID="0x{key[1:]}">{text}</LSX>' for key, text in fields.items()) + "</LSX>"

    def axis(kind, unit, numbers):
        return element(_6D707974=kind, _7C696E75=unit, _7D6CD4DB=" ".join(map(str, numbers)))

    axes = element(_6D707974="Intens", _7C696E75=unit) + axis("Spectr", "nm", NANOMETRES[::-1])
    axes += axis("Y", "µm", [0, 0.5][: len(values)]) + axis("X", "mm", range(-(-len(values) // 2)))
    notes = element(_6D6D616E="Laser (nm)", _7D6C61DB="780 ", _8736F70=785)
    notes += element(_6D6D616E="Acq. time (s)", _7D6C61DB=2) + element(_6D6D616E="ND Filter", _7D6C61DB="10%")
    rows = "".join(f"<LSX_Row>{' '.join(map(str, row))}</LSX_Row>" for row in values)
    tree = f"<LSX_Tree>{axes}{notes}</LSX_Tree><LSX_Matrix>{rows}</LSX_Matrix>"
    return f'<?xml version="1.0" encoding="UTF-8"?><LSX_Data>{tree}</LSX_Data>'.encode()


def matlab(variables, compress=False):
    from scipy.io import savemat

    savemat(file := io.BytesIO(), variables, do_compression=compress)
    return file.getvalue()


def cell(*rows):
    cells = np.empty((len(rows), len(rows[0])), dtype=object)
    for place in np.ndindex(cells.shape):
        cells[place] = rows[place[0]][place[1]]
    return cells


def witec_map(values):
    """Of two lines, as MATLAB variables."""
    image = cell([np.array([0.0, 5]), "µm"], [np.arange(len(values) // 2) * 2.0, "µm"])
    scales = cell([np.empty(0), ""], [SHIFTS, "rel. 1/cm"])
    return {"Struct_map": {"name": "map", "data": values, "axisscale": scales, "imageaxisscale": image}}


def hdf5(tree):
    """Keys that begin with @ are attributes, and a tuple is an array with its attributes."""
    import h5py

    def fill(group, tree):
        for key, value in tree.items():
            if key.startswith("@"):
                group.attrs[key[1:]] = value
            elif isinstance(value, dict):
                fill(group.create_group(key), value)
            elif isinstance(value, tuple):
                group.create_dataset(key, data=value[0]).attrs.update(value[1])
            else:
                group[key] = value

    with h5py.File(content := io.BytesIO(), "w") as file:
        fill(file, tree)
    return content.getvalue()


def matlab_73(variables):
    """HDF5 behind MATLAB's header: arrays turned, text as code points, and cells as references."""
    import h5py

    def put(group, name, value):
        if isinstance(value, dict):
            inner = group.create_group(name)
            return [put(inner, key, each) for key, each in value.items()]
        if isinstance(value, str):
            array, kind = np.array([list(map(ord, value))], "u2"), "char"
        elif value.dtype == object:
            refs = group.file.require_group("#refs#")
            kept = [put(refs, str(len(refs)), each).ref for each in value.flat]
            array, kind = np.array(kept, h5py.ref_dtype).reshape(value.shape), "cell"
        else:
            array, kind = np.atleast_2d(value), "double"
        group[name] = array.T if array.size else np.zeros(2, "u8")
        group[name].attrs.update(MATLAB_class=np.bytes_(kind), **({} if array.size else {"MATLAB_empty": 1}))
        return group[name]

    with h5py.File(content := io.BytesIO(), "w", userblock_size=512) as file:
        for name, value in variables.items():
            put(file, name, value)
    return b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM" + content.getvalue()[128:]


def truematch(values, version=1):
    shared = version == 2
    text = f"[WITEC_TRUEMATCH_ASCII_HEADER]\nVersion = {version}.0\n\n"
    text += "[XData]\n" + "".join(f"{each}\n" for each in NANOMETRES) + "\n" if shared else ""
    for number, row in enumerate(values[:, ::-1]):
        text += f"[SpectrumHeader]\nTitle = grain {number}\nExcitationWavelength = 785\nSpectrumSize = {len(row)}\n"
        text += f"XDataKind = nm\n\n[SampleMetaData]\ndouble Integration_Time = {number + 1}\n\n[SpectrumData]\n"
        text += "".join(f"{y}\n" if shared else f"{x}\t{y}\n" for x, y in zip(NANOMETRES, row, strict=True)) + "\n"
    return text.encode()


def enlighten_rows(values):
    """With the raw and dark rows that follow each spectrum, and two spectrometers."""
    rows = [["Dash Output v2.1", "ENLIGHTEN version: 4.1.6", "Row", "Pixel Data", "WP-0", "WP-1"]]
    rows += [["Line Number", "Integration Time", "Blank", "Note", "Temperature", "Laser Wavelength", "Laser Power %"]]
    for number, row in enumerate(values):
        axes = {"pixels": range(len(row)), "wavelengths": NANOMETRES[::-1], "wavenumbers": SHIFTS} if number < 2 else {}
        for note, cells in {**axes, '"wet, warm"': row}.items():
            rows += [[number, 250 * (number + 1), f"WP-{number % 2}", note, -15, 785, 40, *cells]]
        rows += [[number, "", "", note, "", "", "", *(row + 900)] for note in ("raw", "dark")]
    return "".join(",".join(map(str, row)) + "\r\n" for row in rows).encode()
