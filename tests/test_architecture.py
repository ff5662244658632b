"""A package imports only those before it, and only the last two import widget libraries."""

import ast
import re
from pathlib import Path

import pytest

import ufa_widgets

ROOT = Path(ufa_widgets.__file__).parent
ORDER = [
    "tables",
    "rules",
    "models",
    "flags",
    "learning",
    "estimators",
    "evaluation",
    "reports",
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


def private_names(path):
    """The private names that a module defines, and those that it takes from elsewhere."""
    own, used = set(), set()
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            own.add(node.name)
        elif isinstance(node, ast.arg):
            own.add(node.arg)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            own.add(node.id)
        elif isinstance(node, ast.Attribute):
            is_own = isinstance(node.value, ast.Name) and node.value.id in ("self", "cls")
            (own if is_own else used).add(node.attr)
        elif isinstance(node, ast.keyword) and node.arg:
            used.add(node.arg)
        elif isinstance(node, ast.ImportFrom):
            used.update(alias.name for alias in node.names)
    return [{name for name in names if name[0] == "_" and name[-2:] != "__"} for names in (own, used)]


@pytest.mark.parametrize("package", ORDER)
def test_no_package_uses_the_private_names_of_another(package):
    documented_by_libraries = {"_replace", "_fields", "_asdict", "_dom_classes"}
    modules = {path: private_names(path) for path in (ROOT / package).rglob("*.py")}
    own = set().union(documented_by_libraries, *(defined for defined, _ in modules.values()))
    assert {str(path): used - own for path, (_, used) in modules.items() if used - own} == {}
    for template in (ROOT / package).rglob("*.html"):
        assert not re.search(r"\w\._[a-z]", template.read_text(encoding="utf-8")), template
