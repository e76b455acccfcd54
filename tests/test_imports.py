"""Which part of the package may import which. docs/architecture.md draws the same layers."""

import ast
from pathlib import Path

import sersplat

PACKAGE = Path(sersplat.__file__).parent
PLUGINS = Path(__file__).parents[1] / "plugins"

# A part may import the layers before its own.
LAYERS = [
    {"errors", "_core"},
    {"events"},
    {"data"},
    {"kernels"},
    {"plugin", "condition"},
    {"files", "references"},
    {"reading"},
    {"pipeline"},
    {"cluster", "demo", "evaluation", "learn"},
    {"api", "report"},
    {"searching", "watching"},
    {"app"},
    {"cli", "sklearn", "testing"},
    {"__init__", "__main__"},
]
UPWARDS = {"plugin": {"files.atomic"}}
# Only inside a function, for methods such as `Result.save` and `Spectra.plot`.
UPWARDS_ON_FIRST_USE = {
    "data": {"files", "kernels", "pipeline.method", "report"},
    "kernels": {"builtin.preprocessors", "plugin.registry"},
    "pipeline": {"cluster"},
}
PUBLIC = {"kernels", "plugin", "reading", "references", "testing"}


def imports(file):
    """Each module of the package that the file imports, and whether it does so on being loaded."""
    tree = ast.parse(file.read_text(encoding="utf-8"))
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            home = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for top, _, name in (f"{home}{each.name}".partition(".") for each in node.names):
                if top == "sersplat" and name and name not in sersplat.__all__:
                    yield name, node in tree.body


def within(name, modules):
    return any(f"{name}.".startswith(f"{module}.") for module in modules)


def allowed(part, file, on_loading):
    if part == "builtin":
        return {"builtin", *PUBLIC} | (set() if file.parent.name == "readers" else {"_core"})
    below = LAYERS[: next(place for place, layer in enumerate(LAYERS) if part in layer)]
    return {part}.union(*below, UPWARDS.get(part, ()), () if on_loading else UPWARDS_ON_FIRST_USE.get(part, ()))


def test_each_part_imports_only_what_lies_below_it():
    wrong = [
        f"{file.relative_to(PACKAGE)} imports {name}"
        for file in PACKAGE.rglob("*.py")
        for name, on_loading in imports(file)
        if not within(name, allowed(file.relative_to(PACKAGE).parts[0].removesuffix(".py"), file, on_loading))
    ]
    assert wrong == []


def test_the_separate_plugins_import_only_the_public_api():
    names = [name for file in PLUGINS.glob("*/src/**/*.py") for name, _ in imports(file)]
    assert names
    assert [name for name in names if not within(name, PUBLIC)] == []
