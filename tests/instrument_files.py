"""Small files in the instruments' formats, written from the formats' descriptions."""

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


def wdf(values, axis=SHIFTS, unit=1, planned=None, origins=(), flags=0):
    """`origins` are (kind, unit, an 8-byte value for each planned spectrum)."""
    (count, points), planned = values.shape, planned or len(values)
    header = bytearray(496)
    struct.pack_into("<Q", header, 0, flags)
    struct.pack_into("<IQQIIII", header, 44, points, planned, count, 3, 1, points, len(origins))
    struct.pack_into("<f", header, 140, 1e7 / 785)
    lists = [struct.pack("<II16s", kind, unit, b"") + np.asarray(cells).tobytes() for kind, unit, cells in origins]
    scan = _properties({"NamedItems": {"Scan": {"Exposure Time": 500}}})
    instrument = _properties({"ND Transmission %": "10"})
    blocks = {
        b"WDF1": header,
        b"DATA": floats(values).ljust(4 * planned * points, b"\0"),
        b"XLST": struct.pack("<II", 19, unit) + floats(axis),
        b"ORGN": struct.pack("<I", len(lists)) + b"".join(lists),
        b"WXDM": b"PSET" + struct.pack("<I", len(scan)) + scan,
        b"WXIS": b"PSET" + struct.pack("<I", len(instrument)) + instrument,
    }
    return b"".join(name + struct.pack("<IQ", 0, 16 + len(body)) + body for name, body in blocks.items())


def spc(values, axis=SHIFTS, x="even", y="<f4", kinds=(13, 4, 0), log=""):
    """`x` is even, shared, own or directory; `kinds` are the codes of the x, y and z units."""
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
    if log:
        struct.pack_into("<I", header, 248, 512 + len(body))
        body += struct.pack("<III52x", 64 + len(log), 4096, 64) + log.encode()
    return bytes(header) + body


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
        2 << 4: _parameters(ITM=2000, RLP=25, RLW=1e7 / 1064),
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
