"""Where torch has no wheel, sersplat installs without it and everything but the networks works."""

import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

PROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text(encoding="utf-8"))["project"]
WITHOUT_TORCH = "import sys; sys.modules['torch'] = None; from sersplat.cli import main; main(sys.argv[1:])"


@pytest.mark.parametrize(
    ("system", "with_wheel", "without"),
    [("linux", ["x86_64", "aarch64"], ["ppc64le"]), ("darwin", ["arm64"], ["x86_64"]), ("win32", ["AMD64"], ["ARM64"])],
)
def test_torch_is_required_only_where_it_has_a_wheel(system, with_wheel, without):
    (torch,) = (each for each in map(Requirement, PROJECT["dependencies"]) if each.name == "torch")
    machines = [{"sys_platform": system, "platform_machine": machine} for machine in with_wheel + without]
    assert [each["platform_machine"] for each in machines if torch.marker.evaluate(each)] == with_wheel


@pytest.mark.parametrize(
    ("command", "works"),
    [
        ("demo", True),
        ("plugins", True),
        ("analyze samples.csv --library library.csv --plugin two_stage", False),
        ("analyze samples.csv --library library.csv --device cuda", False),
    ],
)
@pytest.mark.usefixtures("run")
def test_without_torch_only_the_networks_are_refused(command, works):
    done = subprocess.run([sys.executable, "-c", WITHOUT_TORCH, *command.split()], capture_output=True, text=True)
    assert (done.returncode == 0) == works, done.stderr
    assert "Traceback" not in done.stderr
    assert works or "not installed" in done.stderr
