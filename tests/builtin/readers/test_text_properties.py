"""Whatever is written reads back, and whatever is damaged is refused or masked."""

import random

import numpy as np
import pytest
from text_tables import LAYOUTS, NAMES, SHIFTS, Dialect, cells, intensities, lines, pair

import sersplat
from sersplat.builtin.readers.text import Text
from sersplat.errors import InputError
from sersplat.files.reading import Source


def draw(seed, layout):
    rng = random.Random(f"{layout}{seed}")
    count = 1 if layout == "pair" else rng.randint(2, 6)
    points = rng.choice([20, 60, 150])
    steps = np.arange(points)
    shifts = np.round(rng.choice([-150, rng.uniform(60, 900)]) + rng.uniform(0.9, 6) * (steps - 0.0005 * steps**2), 2)
    values = intensities(count, points, seed)
    for _ in range(rng.choice([0, 0, 5])):
        values[rng.randrange(count), rng.randrange(points)] = np.nan
    order = slice(None, None, rng.choice([1, -1]))
    names = rng.sample(NAMES, count)
    return names, shifts, values, Dialect.draw(rng).dump(cells(layout, names, shifts[order], values[:, order]))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_random_spectra_in_a_random_dialect_read_back(tmp_path, layout):
    for seed in range(60):
        names, shifts, values, data = draw(seed, layout)
        path = tmp_path / f"{seed}.txt"
        path.write_bytes(data)
        spectra = sersplat.read(path)
        np.testing.assert_array_equal(spectra.shifts, shifts, err_msg=str(path))
        np.testing.assert_array_equal(spectra.intensities, values, err_msg=str(path))
        if layout not in ("pair", "matrix", "long bare"):
            assert spectra.names == names, path


def test_a_folder_reads_as_its_files_do_one_by_one(tmp_path):
    for seed in range(60):
        (tmp_path / f"{seed}.txt").write_bytes(draw(seed // 2, "pair")[-1])
    together = [chunk[row] for chunk in Source(tmp_path) for row in range(len(chunk))]
    assert len(together) == 60
    assert Text().read_together(sorted(tmp_path.iterdir()))
    for seed, spectrum in enumerate(together):
        alone = sersplat.read(tmp_path / f"{seed}.txt")
        assert spectrum.names == alone.names
        np.testing.assert_array_equal(spectrum.shifts, alone.shifts)
        np.testing.assert_array_equal(spectrum.intensities, alone.intensities)


@pytest.mark.parametrize("layout", ["pair", "columns", "rows", "matrix", "long", "long bare"])
@pytest.mark.parametrize("style", ["{:.2f}", "{:.5E}"])
def test_a_file_cut_anywhere_in_its_end_gives_no_wrong_value(tmp_path, layout, style):
    values = 3000 + intensities(3)
    data = Dialect(style=style).dump(cells(layout, ["a", "b", "c"], SHIFTS, values))
    for cut in range(1, 70):
        (tmp_path / "cut.csv").write_bytes(data[:-cut])
        try:
            spectra = sersplat.read(tmp_path / "cut.csv")
        except InputError:
            continue
        expected = values[: len(spectra), : len(spectra.shifts)]
        np.testing.assert_array_equal(spectra.shifts, SHIFTS[: len(spectra.shifts)])
        np.testing.assert_allclose(np.where(spectra.mask, expected, spectra.intensities), expected, atol=1)


def mutated(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 3, 20])):
        at = rng.choice([rng.randrange(len(data) + 1), rng.randrange(80)])
        junk = rng.choice(
            [b"", b'"', b"\n", b",", b";", b"\t", b" ", b".", b"-", b"e999", b"#", b"\xff", b"\0", b"0" * 30]
        )
        data[at : at + rng.choice([0, 1, 5, 200])] = rng.choice([junk, junk, data[: rng.randrange(300)]])
    return bytes(data[: rng.choice([len(data), len(data), rng.randrange(200)])])


@pytest.mark.filterwarnings("error::RuntimeWarning", "ignore::sersplat.errors.SersplatWarning")
def test_damaged_files_never_crash_and_read_alike_in_bulk(tmp_path):
    rng, refused, path = random.Random(0), 0, tmp_path / "damaged.txt"
    known = [
        b'shift,counts\n"1\n.0",5\n' + pair(intensities(1)[0]).encode(),
        lines([["1e999", "1e999", *SHIFTS], [1, 2, *intensities(1)[0]]]).encode(),
    ]
    for data in known + [mutated(draw(seed % 20, rng.choice(LAYOUTS))[-1], rng) for seed in range(400)]:
        path.write_bytes(data)
        together = Text().read_together([path])
        try:
            alone = list(Text().read(path))
        except InputError:
            alone, refused = [], refused + 1
        if together:
            np.testing.assert_array_equal([each.intensities for each in alone], [together[0].intensities])
    assert 40 < refused < 390


@pytest.mark.parametrize("layout", ["rows", "long"])
def test_a_large_table_streams_in_bounded_chunks(tmp_path, layout):
    count, shifts = (1500, np.arange(300, 1300)) if layout == "rows" else (600, np.arange(300, 1300))
    block = intensities(10, 1000)
    if layout == "rows":
        header, rows = lines([["sample", *shifts]]), [lines([["@", *row]]) for row in block]
    else:
        header = "sample,shift,intensity\n"
        rows = [lines(zip("@" * 1000, shifts, row, strict=True)) for row in block]
    (tmp_path / "large.csv").write_text(header + "".join(rows[n % 10].replace("@", f"s{n}") for n in range(count)))
    chunks = list(Text().read(tmp_path / "large.csv"))
    assert len(chunks) > 1
    assert max(chunk.intensities.nbytes for chunk in chunks) < 9e6
    whole = sersplat.Spectra.concat(chunks)
    assert whole.names == [f"s{n}" for n in range(count)]
    np.testing.assert_array_equal(whole.intensities, np.tile(block, (count // 10, 1)))
