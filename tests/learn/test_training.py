import numpy as np
import pandas as pd
import pytest
import synthetic
from synthetic import SHIFTS, compositions, mixed

import sersplat
from sersplat.errors import InputError
from sersplat.events import Unreadable
from sersplat.files.spectra_table import write_spectra
from sersplat.learn import replay

AMOUNTS = compositions(60, 4)


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_spectra("samples.csv", [mixed(AMOUNTS)])
    write_spectra("whole.csv", synthetic.library(4).parts, label="substance")
    write_spectra("short.csv", synthetic.library(3).parts, label="substance")
    return tmp_path


def test_a_recovered_component_joins_the_fit_and_its_samples_stay_flagged():
    result = sersplat.analyze(mixed(AMOUNTS), synthetic.library(3))
    assert result.substances == ["s0", "s1", "s2", "unknown 1"]
    assert synthetic.exact(result, AMOUNTS) == 1
    np.testing.assert_array_equal(result.flags["unknown"], AMOUNTS[:, 3] > 0)


def test_a_run_that_teaches_nothing_gets_the_answers_of_a_frozen_method():
    for run in (mixed(AMOUNTS[:8]), mixed(AMOUNTS[:, :3] + 0.1)):
        learnt, frozen = sersplat.analyze(run, synthetic.library(3)), sersplat.train(synthetic.library(3)).analyze(run)
        pd.testing.assert_frame_equal(learnt.to_frame(all=True), frozen.to_frame(all=True))


def test_what_was_learnt_is_saved_and_each_sample_is_then_judged_alone(tmp_path):
    run = mixed(AMOUNTS, true_shifts=SHIFTS - 8)
    method = sersplat.train(synthetic.library(3), samples=run)
    method.save(tmp_path / "m.sersplat")
    for again in (loaded := sersplat.Method.load(tmp_path / "m.sersplat"), loaded.refit()):
        assert again.learnt.offset == method.learnt.offset == pytest.approx(8, abs=0.5)
        assert again.learnt.components[0].bands == method.learnt.components[0].bands
        np.testing.assert_allclose(again.analyze(run[5:7]).probability, method.analyze(run).probability[5:7], atol=1e-6)


@pytest.mark.parametrize("source", ["files", "generator"])
def test_a_run_too_large_to_hold_gives_the_same_answers_and_failures(files, monkeypatch, source):
    (files / "broken.csv").write_text("no spectra here")

    def analysed():
        failures, paths = [], ["samples.csv", "broken.csv"]
        with sersplat.listening(failures.append, Unreadable):
            result = sersplat.analyze(paths if source == "files" else iter(paths), "short.csv")
        assert len(failures) == 1
        return result.to_frame(all=True)

    held = analysed()
    monkeypatch.setattr(replay, "HELD_BYTES", 1000)
    pd.testing.assert_frame_equal(analysed(), held)


def test_with_no_library_the_run_is_resolved_by_itself():
    result = sersplat.analyze(mixed(AMOUNTS))
    assert sorted(map(tuple, result.present.T)) == sorted(map(tuple, AMOUNTS.T > 0))
    with pytest.raises(InputError, match="--library"):
        sersplat.analyze(mixed(AMOUNTS[:1]))


def test_discover_writes_a_library_that_completes_the_first(cli, files):
    status, shown, _ = cli("discover", "samples.csv", "-l", "short.csv", "-o", "more.csv", "--report", "more.html")
    assert status == 0
    assert "unknown 1" in shown and "unknown 1" in (files / "more.html").read_text(encoding="utf-8")
    method = sersplat.train(["short.csv", "more.csv"])
    assert synthetic.exact(method.analyze("samples.csv"), AMOUNTS) == 1


def test_discover_writes_a_header_alone_if_nothing_is_lacking(cli, files):
    assert cli("discover", "samples.csv", "-l", "whole.csv", "-o", "more.csv")[0] == 0
    assert (files / "more.csv").read_text(encoding="utf-8-sig").split() == ["substance"]


@pytest.mark.parametrize("command", ["discover samples.csv", "train --samples samples.csv"])
def test_the_run_is_never_written_over(cli, files, command):
    before = (files / "samples.csv").read_bytes()
    assert cli(*command.split(), "-o", "samples.csv")[0] != 0
    assert (files / "samples.csv").read_bytes() == before
