"""The same simulated material, saved by each program at two settings, gives the same amount or none."""

import numpy as np
import pytest
from instrument_files import spc, wdf
from synthetic import SHIFTS, pure
from text_tables import lines, pair

import sersplat

pytestmark = pytest.mark.filterwarnings("ignore::sersplat.errors.SersplatWarning")


def notes(form, separator="\t"):
    return lambda values, setting: (form.format(setting) + "\n" + pair(values, SHIFTS, separator)).encode()


def column(label):
    return lambda values, setting: lines([["sample", label, *SHIFTS], ["a", setting, *values]]).encode()


def wire(values, setting):
    return wdf(values[None], SHIFTS, scan={"Accumulations": setting, "Use Cosmic Ray Remove": 1})


def wire_log(values, setting):
    return spc(
        values[None], SHIFTS, "shared", log=f"Exposure_time=Time: {setting}\r\nAccumulations=Accumulations: 2\r\n"
    )


ENLIGHTEN = "ENLIGHTEN Version,4\n"
# The ending, the writer, the references' setting, the sample's, the signal that it gives, and whether that is known.
CASES = {
    "WiRE's accumulations": (".wdf", wire, 1, 2, 2, True),
    "WiRE's log": (".spc", wire_log, "5000", "10s", 2, True),
    "LabSpec's exposure": (".txt", notes("#Acq. time (s)=\t{}"), 10, 5, 0.5, True),
    "LabSpec 5's exposure": (".txt", notes("#Exposition=\t{}"), 10, 5, 0.5, True),
    "counts per second": (".txt", notes("#Acq. time (s)=\t{}\n#AxisUnit[0]=Cnt/sec"), 10, 5, 1, True),
    "LabSpec's accumulations": (".txt", notes("#Acq. time (s)=\t1\n#Accumulations=\t{}"), 2, 3, 1.5, False),
    "LabSpec's filter": (".txt", notes("#ND Filter=\t{}"), "100%", "50%", 0.55, False),
    "ENLIGHTEN's exposure": (".csv", notes(ENLIGHTEN + "Integration Time,{}", ","), 1000, 250, 0.25, True),
    "ENLIGHTEN's mW": (".csv", notes(ENLIGHTEN + "Laser Power mW,{}", ","), 100, 50, 0.5, True),
    "ENLIGHTEN's per cent": (
        ".csv",
        notes(ENLIGHTEN + "Laser Power mW,{}\nLaser Power %,50", ","),
        100,
        "",
        1.3,
        False,
    ),
    "B&W Tek's multiplier": (".txt", notes("intigration times(ms);500\ntime_multiply;{}", ";"), 1, 2, 2, True),
    "B&W Tek's level": (".txt", notes("laser_powerlevel;{}", ";"), 20, 40, 2.3, False),
    "Ocean's exposure": (".txt", notes("Integration Time (usec): {} (QE1)"), 200000, 100000, 0.5, True),
    "an exposure without a unit": (".txt", notes("Integration time: {}"), 200, 100, 0.5, False),
    "a column of powers": (".csv", column("Power"), "20 mW", "0.01 W", 0.5, True),
    "a column in per cent": (".csv", column("Laser power (%)"), 10, 5, 0.6, False),
    "a column of accumulations": (".csv", column("accumulations"), 2, 4, 2, False),
    "another objective": (".csv", column("Objective"), "x50", "x100", 1.4, False),
    "one objective in two spellings": (".csv", column("Objective"), "x50", "50X", 1, True),
}


@pytest.mark.parametrize("case", CASES)
def test_two_settings_give_the_same_amount_or_none(tmp_path, case):
    suffix, write, usual, other, gain, is_known = CASES[case]
    rng = np.random.default_rng(0)

    def save(name, signal, setting):
        (tmp_path / f"{name}{suffix}").write_bytes(write(rng.poisson(50_000 * signal + 25) * 1.0, setting))
        return sersplat.read(tmp_path / f"{name}{suffix}").replace(names=[name])

    references = [save(name, pure(k), usual) for k, name in enumerate("ab")]
    known = {"amount": np.ones(1), "unit": np.array(["mM"], dtype=object)}
    library = sersplat.Library(*(each.replace(metadata=each.metadata | known) for each in references))
    mixture = 0.6 * pure(0) + 0.3 * pure(1)
    result = sersplat.analyze([save("same", mixture, usual), save("other", gain * mixture, other)], library)
    assert result.present.all()
    np.testing.assert_allclose(result.amount, [[0.6, 0.3], [0.6, 0.3] if is_known else [np.nan] * 2], rtol=0.03)


def test_the_measured_files_at_two_power_levels_give_no_amount(shared):
    low, high = (sersplat.read(path) for path in sorted((shared / "field").glob("bwtek_level_*")))
    library = sersplat.Library(low.replace(metadata=low.metadata | {"amount": np.ones(1)}))
    np.testing.assert_allclose(sersplat.analyze([low, high], library).amount[:, 0], [1, np.nan], rtol=0.03)


def test_the_measured_file_with_two_exposures_gives_one_amount(shared):
    both = sersplat.read(shared / "field/enlighten_two_exposures.csv")
    library = sersplat.Library(both[0].replace(metadata=both[0].metadata | {"amount": np.ones(1)}))
    np.testing.assert_allclose(sersplat.analyze(both, library).amount[:, 0], 1, rtol=0.03)
