import os
from pathlib import Path

import pytest

# The suite runs one process per core, so each keeps its numerical libraries to one thread.
os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def shared():
    """The folder of measured data, which is not part of the project."""
    folder = Path(os.environ.get("SERSPLAT_SHARED", Path(__file__).parents[2] / "shared"))
    if not (folder / "data").is_dir():
        reason = f"no measured data in {folder}: set SERSPLAT_SHARED"
        (pytest.fail if os.environ.get("SERSPLAT_REQUIRE_SHARED") else pytest.skip)(reason)
    return folder.resolve()


@pytest.fixture(autouse=True, scope="session")
def _own_cache(tmp_path_factory):
    os.environ["SERSPLAT_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture
def cli(capsys):
    """Runs the command line in this process, and returns its exit status, output and messages."""
    from sersplat.cli import main

    def cli(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        return stopped.value.code, *capsys.readouterr()

    return cli


@pytest.fixture
def run(cli, tmp_path, monkeypatch):
    """As `cli`, for a line typed beside simulated samples.csv, truth.csv and library.csv."""
    from sersplat import demo
    from sersplat.cli.simulate import write_simulated
    from sersplat.files.spectra_table import write_spectra

    monkeypatch.chdir(tmp_path)
    write_simulated(demo.samples(1), tmp_path)
    write_spectra(tmp_path / "library.csv", demo.library(3).parts, label="substance")
    return lambda command: cli(*command.split())


@pytest.fixture
def symlinks(tmp_path_factory):
    """Windows lets only some users make them."""
    folder = tmp_path_factory.mktemp("link")
    try:
        (folder / "link").symlink_to(folder)
    except OSError:
        pytest.skip("needs the right to make symbolic links")
