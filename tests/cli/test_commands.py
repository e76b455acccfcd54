import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import sersplat
from sersplat import demo
from sersplat.cli import app
from sersplat.files.spectra_table import write_spectra


def test_train_analyze_evaluate(run):
    assert run("train --library library.csv --standards samples.csv --amounts truth.csv -o m.sersplat")[0] == 0
    assert run("analyze samples.csv --method m.sersplat --all --output r.csv")[:2] == (0, "")
    assert sersplat.evaluate("r.csv", "truth.csv").accuracy == 1
    status, out, _ = run("evaluate r.csv --truth truth.csv")
    assert status == 0
    assert "paraquat" in out


@pytest.mark.parametrize("command", [command.callback.__name__ for command in app.registered_commands])
def test_every_command_has_its_help(cli, command):
    status, out, _ = cli(command, "--help")
    assert status == 0
    assert out.startswith(f"Usage: sersplat {command}")


def test_a_missing_argument_is_named(cli):
    status, _, said = cli("watch")
    assert status == 2
    assert "Missing" in said and "FOLDER" in said


def test_preprocess_is_the_api(run):
    assert run("preprocess samples.csv -p despike -p arpls --set arpls.lam=1e6 -o clean.csv")[0] == 0
    expected = sersplat.preprocess("samples.csv", ["despike", {"name": "arpls", "lam": 1e6}])
    np.testing.assert_array_equal(sersplat.read("clean.csv").intensities, expected.intensities)


def test_simulated_mixtures_are_labelled_seeded_and_can_be_analysed(run, tmp_path):
    for folder in ("a", "b", "b"):
        assert run(f"simulate --library library.csv --plugin nonlinear --count 20 --seed 3 -o {folder}")[0] == 0
    assert (tmp_path / "a/samples.csv").read_bytes() == (tmp_path / "b/samples.csv").read_bytes()
    result = sersplat.analyze("a/samples.csv", "library.csv")
    assert set(result.metadata["origin"]) == {"simulated"}
    assert sersplat.evaluate(result, "a/truth.csv").accuracy >= 0.5


@pytest.mark.parametrize("command", ["demo .", "simulate --library library.csv -o ."])
def test_measured_files_with_our_names_are_never_replaced(run, tmp_path, command):
    pd.read_csv("samples.csv").drop(columns="origin").to_csv("samples.csv", index=False)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert run(command)[0] == 2
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_plugins_lists_kinds_and_options(run):
    listed = json.loads(run("plugins --json")[1])
    assert {plugin["kind"] for plugin in listed} == {
        "reader",
        "preprocessor",
        "simulator",
        "model",
        "decision",
        "quantifier",
    }
    assert not [plugin for plugin in listed if "error" in plugin]
    assert json.loads(run("plugins savgol --json")[1])["options"]["window"]["default"] == 5
    assert "window" in run("plugins savgol")[1]


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        ("analyze empty.csv -l library.csv", 1, "empty.csv"),
        ("analyze words.csv -l library.csv", 1, "words.csv"),
        ("analyze missing.csv -l library.csv", 1, "missing.csv"),
        ("analyze far.csv -l library.csv", 1, "no spectral range in common"),
        ("analyze samples.csv -l empty.csv", 1, "empty.csv"),
        ("analyze samples.csv -m library.csv", 1, "not a method"),
        ("analyze samples.csv --library library.csv --method m.sersplat", 2, "--library"),
        ("analyze samples.csv -l library.csv -p nothing", 2, "no plugin is called"),
        ("analyze samples.csv -l library.csv --set unmix.nothing=1", 2, "no option"),
        ("analyze samples.csv -l library.csv --set unmix", 2, "PLUGIN.OPTION=VALUE"),
        ("analyze samples.csv -l library.csv --config words.csv", 1, "TOML"),
        ("analyze samples.csv -l library.csv --group-by well", 2, "cannot group"),
        ("analyze samples.csv -m m.sersplat -p arpls", 2, "fixed"),
        ("train -l library.csv --standards samples.csv", 2, "go together"),
        ("train -l library.csv --standards far.csv --amounts truth.csv", 1, "truth.csv"),
        ("preprocess samples.csv", 2, "at least one"),
        ("preprocess samples.csv -p unmix", 2, "is a model"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_no_output(run, tmp_path, command, status, message):
    (tmp_path / "empty.csv").touch()
    (tmp_path / "words.csv").write_text("some words,more words\nno numbers,at all\n")
    write_spectra(tmp_path / "far.csv", [sersplat.Spectra(np.sin(np.arange(300)), np.arange(300) * 1.1 + 2800)])
    before = set(tmp_path.iterdir())
    stopped, out, error = run(f"{command} --output out.csv")
    assert (stopped, out, len(error.splitlines())) == (status, "", 1)
    assert message in error
    assert set(tmp_path.iterdir()) == before


def test_one_file_outside_the_range_does_not_stop_the_others(run, tmp_path):
    write_spectra(tmp_path / "far.csv", [sersplat.Spectra(np.sin(np.arange(300)), np.arange(300) * 1.1 + 2800)])
    status, _, error = run("analyze far.csv samples.csv -l library.csv -o r.csv")
    assert status == 1
    assert "far.csv: the spectra (2800" in error
    assert len(sersplat.Result.read("r.csv")) == 7


@pytest.mark.parametrize("command", ["analyze samples.csv -l library.csv", "train -l library.csv"])
def test_no_output_replaces_an_input(run, tmp_path, command):
    before = (tmp_path / "library.csv").read_bytes()
    assert run(f"{command} --output library.csv")[0] != 0
    assert (tmp_path / "library.csv").read_bytes() == before


@pytest.mark.parametrize(
    "command", ["--help", "plugins", "plugins --json", "analyze samples.csv -l library.csv -o r.csv"]
)
def test_everyday_commands_import_nothing_heavy(run, command):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "sersplat", *command.split()],
        capture_output=True,
        text=True,
        check=True,
    )
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}
    assert "sersplat" in imported
    assert not imported & {"torch", "scipy", "plotly", "matplotlib", "pandas", "pyarrow", "sklearn", "dask", "jinja2"}


def test_a_readers_option_reaches_every_file_and_goes_with_a_method(run, tmp_path):
    """Without it, an axis of whole numbers from 0 is refused as pixels."""
    for name in ("samples.csv", "library.csv"):
        frame = pd.read_csv(name)
        frame.columns = [*frame.columns[: -len(demo.SHIFTS)], *range(len(demo.SHIFTS))]
        frame.to_csv(name, index=False)
    train = "train --library library.csv --standards samples.csv --amounts truth.csv -o m.sersplat"
    for command in (train, "analyze samples.csv --method m.sersplat"):
        assert run(command)[0] == 1
        assert run(f"{command} --set text.unit=cm-1")[0] == 0
    assert run("analyze samples.csv --method m.sersplat --set unmix.caution=2")[0] == 2
