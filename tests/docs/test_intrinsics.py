"""docs/intrinsics.md is in step with the rules."""

import re
from fnmatch import fnmatchcase
from pathlib import Path

import pytest

from spirvgen.expand.intrinsics import RULES, markers
from tests.docs.pages import PAGES

LLVM_LIST = Path("/usr/include/llvm-22/llvm/IR/IntrinsicEnums.inc")
ROWS = re.findall(r"(?m)^\| (`.*?) \| ([a-z ]+) \|", PAGES["intrinsics.md"].prose)
RESULTS = {pattern: result for names, result in ROWS for pattern in re.findall("`(.*?)`", names)}
EXPANDED = {op.removeprefix("llvm."): rule for op, rule in RULES.items() if op.startswith("llvm.")}
SILENT = (markers.no_effect, markers.first_operand, markers.assume, markers.expect, markers.stack_mark)


def results_of(name):
    return [result for pattern, result in RESULTS.items() if fnmatchcase(name, pattern)]


def test_each_rule_has_the_row_of_its_kind():
    for name, rule in EXPANDED.items():
        if rule in SILENT or name == "arithmetic.fence":
            assert results_of(name) == ["no effect"], name
        elif rule in (markers.fixed_answer, markers.unknown_size):
            assert results_of(name) == ["constant"], name
        else:
            assert results_of(name) in (["instruction"], ["expansion"]), name


@pytest.mark.skipif(not LLVM_LIST.exists(), reason="needs llvm-22-dev")
def test_each_intrinsic_of_llvm_has_one_row():
    names = re.findall(r"// llvm\.(\S+)", LLVM_LIST.read_text())
    for name in set(names) - set(EXPANDED):
        assert results_of(name) in (["error"], ["own stage"]), name
    unknown = [pattern for pattern in RESULTS if not any(fnmatchcase(name, pattern) for name in names)]
    assert unknown == ["fpbuiltin.*"]  # which only Intel's LLVM has


def test_nothing_is_promised_without_a_rule():
    promised = [pattern for pattern, result in RESULTS.items() if result not in ("error", "own stage")]
    assert [pattern for pattern in promised if not any(fnmatchcase(name, pattern) for name in EXPANDED)] == []
