"""The rules of docs/architecture.md that a reviewer could miss."""

import ast
from functools import cache
from pathlib import Path

import pytest

import spirvgen
from spirvgen.ir.cfg import postorder

PACKAGE = Path(spirvgen.__file__).parent
STAGES = [
    "frontend",
    "dialects",
    "matrix",
    "simplify",
    "expand",
    "vulkan",
    "emit_intrinsics",
    "prelegalize",
    "debug_info",
    "selection",
    "describe",
]


def names_imported_by(path):
    """The packages and modules at the top of spirvgen that a file imports from, even inside a function."""
    names = []
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            names += [prefix + alias.name for alias in node.names]
    return {name.split(".")[1] for name in names if name.startswith("spirvgen.")}


@cache
def imported_directly_by(name):
    paths = [*(PACKAGE / name).rglob("*.py"), *PACKAGE.glob(f"{name}.py")]
    return {imported for path in paths for imported in names_imported_by(path)}


def folders_imported_by(folder):
    """Also by way of others, such as `context`."""
    return set(postorder([folder], imported_directly_by))


@pytest.mark.parametrize("stage", STAGES)
def test_a_stage_imports_no_later_stage_and_not_the_runtime(stage):
    imported = folders_imported_by(stage)
    assert "ir" in imported
    assert imported.isdisjoint([*STAGES[STAGES.index(stage) + 1 :], "runtime"])


@pytest.mark.parametrize("foundation", ["ir", "spirv"])
def test_a_foundation_imports_no_stage(foundation):
    assert folders_imported_by(foundation).isdisjoint(STAGES)
