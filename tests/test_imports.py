"""Imports go one way, also those inside a function or for the type checker. docs/architecture.md has the layers."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import sersplat

PACKAGE = Path(sersplat.__file__).parent
PLUGINS = Path(__file__).parents[1] / "plugins"

# A part may import the layers before its own.
LAYERS = [
    {"errors", "_core"},
    {"events", "kernels"},
    {"data"},
    {"plugin", "condition"},
    {"files", "references"},
    {"reading", "cluster"},
    {"pipeline"},
    {"demo", "evaluation", "learn"},
    {"api", "report"},
    {"searching", "watching"},
    {"__init__"},
    {"app", "sklearn", "testing"},
    {"cli"},
    {"__main__"},
]
PUBLIC = {"kernels", "plugin", "reading", "references", "testing"}


def module_of(file):
    return ".".join(file.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")


FILES = {module_of(file): file for file in [*PACKAGE.rglob("*.py"), *PACKAGE.rglob("*.pyi")]}


def imports(file):
    """Each module of the package that the file imports."""
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (each.name for each in node.names if each.name in FILES)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{file} has a relative import"
            if node.module in FILES:
                names = (f"{node.module}.{each.name}" for each in node.names)
                yield from (name if name in FILES else node.module for name in names)


def part_of(module):
    return [*module.split("."), "__init__"][1]


def allowed(module):
    part = part_of(module)
    if part == "builtin":
        return {"builtin", "__init__", *PUBLIC} | (set() if ".readers" in module else {"_core"})
    return {part}.union(*LAYERS[: next(place for place, layer in enumerate(LAYERS) if part in layer)])


def test_each_part_imports_only_what_lies_below_it():
    wrong = [
        f"{module} imports {name}"
        for module, file in FILES.items()
        for name in imports(file)
        if part_of(name) not in allowed(module)
    ]
    assert wrong == []


def test_no_files_import_each_other_in_a_circle():
    graph = {module: set(imports(file)) for module, file in FILES.items()}
    assert len([*TopologicalSorter(graph).static_order()]) == len(FILES)


def test_the_separate_plugins_import_only_the_public_api():
    parts = {part_of(name) for file in PLUGINS.glob("*/src/**/*.py") for name in imports(file)}
    assert "plugin" in parts
    assert parts <= {"__init__", *PUBLIC}
