"""The table of operations is whole, and nothing else takes a name apart."""

import ast
import re
from pathlib import Path

import pytest

import spirvgen
from spirvgen.expand.rules import RULES
from spirvgen.ir.ops import CONVERGENT, LANEWISE, OPS, PASSES_POINTER, PURE, SPIRV_ACCESSES, SPIRV_LOADS
from spirvgen.vulkan.rules import RULES as VULKAN_RULES

SOURCES = {path: path.read_text() for path in Path(spirvgen.__file__).parent.rglob("*.py")}


def is_known(op):
    return op in OPS or op in RULES.by_operation


def test_every_rule_is_for_an_operation():
    tables = [VULKAN_RULES.by_operation, *VULKAN_RULES.by_kind.values()]
    assert [op for table in tables for op in table if not is_known(op) and op not in ("*", "lanewise")] == []


def test_every_name_that_an_operation_is_compared_with_is_one():
    comparisons = [
        node
        for text in SOURCES.values()
        for node in ast.walk(ast.parse(text))
        if isinstance(node, ast.Compare) and isinstance(node.left, ast.Attribute) and node.left.attr == "op"
    ]
    operands = [x for node in comparisons for one in node.comparators for x in getattr(one, "elts", [one])]
    names = {one.value for one in operands if isinstance(one, ast.Constant)}
    assert len(names) > 30
    assert {name for name in names if not is_known(name)} == {"llvm.load.relative"}  # which simplify resolves


def test_only_the_table_takes_names_apart():
    parsing = re.compile(r'\bop\.(startswith|endswith|removeprefix|r?partition|split)\(|" (not )?in (\w+\.)?op\b')
    assert [path.name for path, text in SOURCES.items() if parsing.search(text)] == ["ops.py"]


@pytest.mark.parametrize(
    ("trait", "having", "lacking"),
    [
        (PURE, "getelementptr", "load"),
        (PASSES_POINTER, "select", "inttoptr"),
        (LANEWISE, "ocl.exp", "ocl.vloadn"),
        (LANEWISE, "ocl.bitselect", "ocl.select"),
        (CONVERGENT, "spirv.GroupNonUniformShuffle", "spirv.MemoryBarrier"),
        (SPIRV_ACCESSES, "spirv.AtomicIAdd", "spirv.IAdd"),
        (SPIRV_LOADS, "spirv.CooperativeMatrixLoadKHR", "spirv.AtomicStore"),
    ],
)
def test_traits(trait, having, lacking):
    assert having in trait and lacking in OPS and lacking not in trait


def test_a_name_that_the_grammar_lacks_has_no_row():
    with pytest.raises(KeyError):
        OPS["spirv.Nothing"]
