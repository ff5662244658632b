"""A package imports only those before it, and only the last two import widget libraries."""

import ast
from pathlib import Path

import pytest

import ufa_widgets

ROOT = Path(ufa_widgets.__file__).parent
ORDER = [
    "tables",
    "rules",
    "models",
    "flags",
    "solver",
    "estimators",
    "evaluation",
    "study",
    "widgets",
    "app",
]
WIDGET_LIBRARIES = {"ipywidgets", "bqplot", "anywidget"}


def imports(path):
    package = ["ufa_widgets", *path.relative_to(ROOT).parts[:-1]]
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) - node.level + 1] if node.level else []
            yield from (base + (node.module.split(".") if node.module else []) + [a.name] for a in node.names)


def test_the_order_names_every_package():
    assert {path.parent.name for path in ROOT.glob("*/__init__.py")} == set(ORDER)


@pytest.mark.parametrize("package", ["", *ORDER])
def test_imports_point_one_way(package):
    later = ORDER[ORDER.index(package) + 1 :] if package else ORDER
    paths = (ROOT / package).rglob("*.py") if package else set(ROOT.glob("*.py")) - {ROOT / "__init__.py"}
    for path in paths:
        for name in imports(path):
            assert not (name[0] == "ufa_widgets" and set(name[1:2]) & set(later)), f"{path} imports {name}"
            assert package in ORDER[-2:] or name[0] not in WIDGET_LIBRARIES, f"{path} imports {name}"
