"""Files and units: a test for each such row of docs/mishaps.md."""

import os
import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest
from mishaps.solutions import (
    SOLVENT,
    TRUTH,
    analysed,
    assert_right,
    assert_withheld,
    measured,
    references,
)
from synthetic import SHIFTS, compositions, names, pure

import sersplat
from sersplat import Library, Mixtures, Spectra, Truth
from sersplat.errors import InputError, SersplatWarning, UsageError


@pytest.mark.mishap("An output named as an input")
def test_no_input_is_overwritten(tmp_path):
    files = samples, library, standards, amounts = [tmp_path / f"{name}.csv" for name in "abcd"]
    blends = compositions(8, most=4)
    measured(TRUTH).to_frame().to_csv(samples, index=False)
    references().spectra.to_frame().rename(columns={"sample": "substance"}).to_csv(library, index=False)
    measured(blends).to_frame().to_csv(standards, index=False)
    pd.DataFrame(blends, range(1, 9), names(4)).to_csv(amounts, index_label="sample")
    before = [file.read_bytes() for file in files]
    method = sersplat.train(library, standards=Mixtures.read(standards, amounts))
    for given in (samples, sersplat.read(samples), [sersplat.read(samples)[:1]]):
        result = method.analyze(given)
        for file in files:
            with pytest.raises(UsageError, match="one of the inputs"):
                result.save(file)
    with pytest.raises(UsageError, match="one of the inputs"):
        method.save(library)
    assert [file.read_bytes() for file in files] == before


@pytest.mark.mishap("Two substances in one file, in a library's folder")
def test_a_file_of_two_substances(tmp_path):
    columns = measured(np.eye(2, 4), solvent=SOLVENT / 5).intensities.T
    pd.DataFrame(columns, SHIFTS, ["glucose", "fructose"]).to_csv(tmp_path / "sugars.csv", index_label="shift")
    assert Library.read(tmp_path).substances == ["glucose", "fructose"]


@pytest.mark.mishap("Amounts in different units")
def test_units(tmp_path):
    result = analysed(measured(TRUTH))
    assert sersplat.evaluate(result, Truth(result.samples, names(4), 1000 * TRUTH, "mM")).overall_amounts.rmse < 30
    with pytest.warns(SersplatWarning, match="mol/L cannot be compared with a truth in mg/L"):
        assert sersplat.evaluate(result, Truth(result.samples, names(4), TRUTH, "mg/L")).overall_amounts is None
    (part,) = references().parts
    milli = np.arange(len(part)) % 2 == 1
    stated = {"amount": part.metadata["amount"] * np.where(milli, 1000, 1), "unit": np.where(milli, "mM", "mol/L")}
    assert_right(analysed(measured(TRUTH), Library(Spectra(part.intensities, SHIFTS, part.names, stated))))
    for text in ("sample,a (mM),b (µM)\ns,2,500\n", "sample,substance,amount,unit\ns,a,2,mM\ns,b,500,umol/L\n"):
        (tmp_path / "truth.csv").write_text(text, encoding="utf-8")
        truth = sersplat.read_truth(tmp_path / "truth.csv")
        assert (truth.amounts.tolist(), truth.unit) == ([[2, 0.5]], "mM")


@pytest.mark.mishap("A dilution of parts of a whole")
def test_a_dilution_cannot_make_more_than_the_whole():
    blends = np.random.default_rng(0).dirichlet(np.ones(4), 12)
    result = analysed(measured(TRUTH), standards=Mixtures(measured(blends, seed=5), names(4), 100 * blends), dilution=4)
    np.testing.assert_allclose(result.amount.sum(axis=1), 100)
    np.testing.assert_allclose(analysed(measured(TRUTH), references("%"), dilution=10).amount, 10 * TRUTH, atol=0.3)
    assert_withheld(analysed(measured(TRUTH), references("%"), dilution=400), "above 100 %")


@pytest.mark.mishap("A file outside the library's range")
def test_a_file_on_another_axis(tmp_path):
    Spectra(pure(0), SHIFTS + 2000).to_frame().to_csv(tmp_path / "far.csv", index=False)
    with pytest.raises(InputError, match=r"far\.csv: the spectra \(2300 to"):
        sersplat.analyze(tmp_path / "far.csv", references())


@pytest.mark.mishap("A closed terminal")
@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize("ending", ["SIGHUP", "SIGTERM"])
def test_a_signal_leaves_nothing_behind(tmp_path, ending):
    script = "import signal, time, sersplat.api, sersplat.cli; signal.signal(signal.SIGHUP, signal.SIG_DFL);"
    script += "sersplat.api.train = lambda *a, **k: time.sleep(60); sersplat.cli.main()"
    references().spectra.to_frame().rename(columns={"sample": "substance"}).to_csv(tmp_path / "l.csv", index=False)
    run = subprocess.Popen([sys.executable, "-c", script, "train", "-l", "l.csv", "-o", "m.sersplat"], cwd=tmp_path)
    while not list(tmp_path.glob(".sersplat-*")):
        assert run.poll() is None
        time.sleep(0.01)
    run.send_signal(signal.Signals[ending])
    assert run.wait() == 128 + signal.Signals[ending]
    assert not list(tmp_path.glob("*sersplat*"))
