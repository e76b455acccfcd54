"""What a user is told about other people's packages, found through real entry points."""

import json
import sys
from textwrap import dedent

import pytest

import sersplat
from sersplat.errors import PluginError
from sersplat.plugin.registry import registry

HOOK = """
from sersplat.plugin import Entry, hookimpl

@hookimpl
def sersplat_preprocessors():
    return [Entry({name!r}, "{module}_code:Negate", api={api})]
"""
CODE = """
from sersplat.plugin import Preprocessor

class Negate(Preprocessor):
    "Turn spectra over."

    def apply(self, spectra):
        return spectra.replace(intensities=-spectra.intensities)
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Lays out a package as pip would, and returns the function that removes it."""
    (site := tmp_path / "site").mkdir()

    def install(package, name="negate", api=1, hook=HOOK, code=CODE):
        module = package.replace("-", "_")
        (site / f"{module}.py").write_text(dedent(hook).format(name=name, module=module, api=api))
        (site / f"{module}_code.py").write_text(code)
        (about := site / f"{module}-2.5.dist-info").mkdir()
        (about / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {package}\nVersion: 2.5\n")
        (points := about / "entry_points.txt").write_text(f"[sersplat]\n{module} = {module}\n")
        monkeypatch.syspath_prepend(site)
        registry.cache_clear()
        return lambda: (points.unlink(), registry.cache_clear())

    yield install
    for name in [name for name in sys.modules if name.startswith("other_")]:
        del sys.modules[name]
    registry.cache_clear()


def preprocess(plugin):
    return f"preprocess samples.csv --plugin {plugin} --output out.csv"


def test_a_package_is_listed_and_its_code_is_imported_only_when_used(install, run):
    install("other-one")
    assert run(preprocess("savgol"))[0] == 0 and "other_one_code" not in sys.modules
    assert run(preprocess("negate"))[0] == 0
    assert (sersplat.read("out.csv").intensities < 0).all()
    about = json.loads(run("plugins negate --json")[1])
    assert (about["package"], about["version"], about["summary"]) == ("other-one", "2.5", "Turn spectra over.")


def test_a_name_clash_names_both_packages_and_either_can_be_chosen(install, run):
    install("other-one")
    install("other-two")
    status, _, said = run(preprocess("negate"))
    assert status == 1 and "other-one:negate" in said and "other-two:negate" in said
    assert "2 plugins are called 'negate'" in run("plugins")[2]
    assert run(preprocess("other-two:negate"))[0] == 0
    assert "other_two_code" in sys.modules


@pytest.mark.parametrize("name", ["despike", "unmix", "threshold", "text"])
def test_taking_a_bundled_name_neither_replaces_nor_breaks_the_defaults(install, run, name):
    command = "analyze samples.csv --library library.csv"
    before = run(command)
    install("other-one", name)
    assert run(command)[:2] == before[:2]
    assert "other_one_code" not in sys.modules
    assert f"other-one:{name}" in run("plugins")[2]


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ({"code": "import no_such_library"}, ["fails to import", "no_such_library", "reinstall or upgrade other-one"]),
        ({"code": "def broken(:"}, ["fails to import", "SyntaxError"]),
        ({"code": ""}, ["fails to import", "Negate"]),
        ({"code": "class Negate: ..."}, ["must subclass sersplat.plugin.Preprocessor"]),
        ({"api": 0}, ["written for plugin API 0", "has API 2", "upgrade other-one"]),
        ({"api": 3}, ["written for plugin API 3", "upgrade sersplat"]),
        ({"hook": "raise RuntimeError('no licence')"}, ["plugins of other-one fail to load", "no licence"]),
        ({"hook": HOOK.replace("sersplat_preprocessors", "sersplat_filters")}, ["fail to load", "sersplat_filters"]),
        ({"hook": HOOK.replace("[Entry(", "[dict(a=(").replace(", api={api})]", "))]")}, ["list of", "Entry"]),
    ],
)
def test_a_broken_plugin_is_explained_and_the_others_work(install, run, fault, words):
    install("other-one", **fault)
    status, _, said = run(preprocess("negate"))
    assert status in (1, 2) and all(word in said for word in words), said
    status, listed, said = run("plugins")
    assert status == 0 and "savgol" in listed and all(word in said for word in words)
    assert run(preprocess("savgol"))[0] == 0


def test_a_plugin_that_lacks_its_method_is_explained(install, run):
    install("other-one", code=CODE.replace("def apply", "def run"))
    status, _, said = run(preprocess("negate"))
    assert status == 1 and "other-one" in said and "apply" in said


def test_a_method_names_the_package_that_it_lacks(install, run):
    remove = install("other-one")
    assert run("train --library library.csv --plugin negate --output m.sersplat")[0] == 0
    assert run("analyze samples.csv --method m.sersplat")[0] == 0
    remove()
    install("other-two")
    status, _, said = run("analyze samples.csv --method m.sersplat")
    assert status == 1 and "m.sersplat" in said and "'negate'" in said and "install the package other-one (2.5)" in said
    with pytest.raises(PluginError):
        sersplat.Method.load("m.sersplat")


def test_an_unknown_name_gets_a_suggestion(run):
    status, _, said = run(preprocess("savgoll"))
    assert status == 2 and "Did you mean 'savgol'?" in said
