"""The rules of docs/architecture.md that a reviewer could miss."""

import ast
from pathlib import Path

import pytest

import spirvgen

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
]


def folders_imported_by(folder):
    nodes = (node for path in (PACKAGE / folder).rglob("*.py") for node in ast.walk(ast.parse(path.read_text())))
    modules = (node.module or "" for node in nodes if isinstance(node, ast.ImportFrom))
    return {module.split(".")[1] for module in modules if module.startswith("spirvgen.")}


@pytest.mark.parametrize("stage", STAGES)
def test_a_stage_imports_no_later_stage_and_not_the_runtime(stage):
    imported = folders_imported_by(stage)
    assert "ir" in imported
    assert imported.isdisjoint([*STAGES[STAGES.index(stage) + 1 :], "runtime"])


@pytest.mark.parametrize("foundation", ["ir", "spirv"])
def test_a_foundation_imports_no_stage(foundation):
    assert folders_imported_by(foundation).isdisjoint(STAGES)
