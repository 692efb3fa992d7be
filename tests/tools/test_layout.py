"""The tools stand without the tests, and the tests run in one pytest."""

import ast
import importlib
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
TOOLS = sorted(ROOT.glob("tools/**/*.py"))
OF_OTHERS = {"tests/cl/program/execute"}  # a folder in piglit


def names_in(text):
    """The modules that a file imports, and its strings but for keys."""
    nodes = list(ast.walk(ast.parse(text)))
    keys = {key for node in nodes if isinstance(node, ast.Dict) for key in node.keys}
    for node in nodes:
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and node not in keys:
            yield node.value
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module or ""


def uses_of_tests(text):
    return {name for name in names_in(text) if re.search(r"^tests$|\btests(/|\.\w)", name)} - OF_OTHERS


@pytest.mark.parametrize(
    "line", ["import tests.samples", "from tests import samples", "ROOT / 'tests' / 'files'", "open('../tests/a.ll')"]
)
def test_a_use_of_the_tests_is_seen(line):
    assert uses_of_tests(line)


def test_no_tool_reads_or_imports_the_tests():
    assert len(TOOLS) > 50
    assert {path.relative_to(ROOT): uses for path in TOOLS if (uses := uses_of_tests(path.read_text()))} == {}


def test_no_test_starts_another_pytest():
    nested = re.compile(r"""pytest\.(console_)?main\b|["']pytest["']|-m pytest|\bpytester\b""")
    others = [path for path in ROOT.glob("tests/**/*.py") if path != Path(__file__)]
    assert [path for path in others if nested.search(path.read_text())] == []


@pytest.mark.parametrize("name", [".".join(path.relative_to(ROOT).with_suffix("").parts) for path in TOOLS])
def test_each_module_of_the_tools_can_be_imported_and_says_what_it_is_for(name):
    assert importlib.import_module(name.removesuffix(".__init__")).__doc__, "it has no docstring"
