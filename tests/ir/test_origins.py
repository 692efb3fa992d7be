"""The IR holds its own meaning. The text that it was read from is only for diagnostics to quote."""

import ast
from pathlib import Path

import pytest

import spirvgen
from spirvgen.frontend import stage
from tools import fingerprints

TESTS, SOURCE = Path(__file__).parents[1], Path(spirvgen.__file__).parent


def test_only_diagnostics_read_an_origin():
    readers = {
        path.relative_to(SOURCE).as_posix()
        for path in SOURCE.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.Attribute) and node.attr == "origin" and isinstance(node.ctx, ast.Load)
    }
    assert readers == {"ir/blame.py", "ir/values.py"}  # the second copies it


@pytest.mark.parametrize("target", ["extended", "vulkan"])
def test_the_module_is_the_same_without_the_text(target, monkeypatch):
    def binaries():
        found = {}
        for path in fingerprints.files([TESTS / "files", TESTS / "dialects"]):
            try:
                found[path] = spirvgen.compile(path, fingerprints.TARGETS[target]).binary
            except spirvgen.CompileError as failure:
                found[path] = failure.diagnostics[0].severity
        return found

    def read_without_text(*arguments):
        module = read(*arguments)
        for holder in [*module.symbols(), *(one for function in module.functions for one in function.instructions())]:
            holder.origin = ""
        return module

    expected, read = binaries(), stage.read_in_order
    monkeypatch.setattr(stage, "read_in_order", read_without_text)
    assert binaries() == expected


def test_a_quoted_name_hides_no_property():
    with pytest.raises(spirvgen.CompileError, match="thread-local variable @x y"):
        spirvgen.compile('@"x y" = thread_local addrspace(1) global i32 0')
