"""The shape that SPIR-V wants of blocks, and where a loop's hints go."""

import pytest

from spirvgen import Target
from tests.passes import function, named, run


def shaped(body):
    return named(run(function(body, "i1 %c, i32 %x"), "shape-blocks"))


def test_variables_open_the_entry_block_in_their_order():
    values = shaped("%y = add i32 %x, 1\n%a = alloca i32\nbr label %next\nnext: %b = alloca i8")
    assert [one.name for one in values["entry"].instructions[:-1]] == ["a", "b", "y"]
    assert [one.op for one in values["next"].instructions] == ["ret"]


def test_a_phi_has_one_entry_for_each_parent():
    values = shaped(
        "switch i32 %x, label %other [i32 1, label %end  i32 2, label %end]\nother: br label %end\n"
        "end: %r = phi i32 [%x, %entry], [%x, %entry], [9, %other]"
    )
    phi = values["r"]
    assert phi.blocks == [values["entry"], values["other"]]
    assert phi.operands[0] is values["x"] and [one.bits for one in phi.operands[1:]] == [9]


@pytest.mark.parametrize(("other", "conditions", "targets"), [("a", [], ["a"]), ("b", ["c"], ["a", "b"])])
def test_only_a_branch_with_one_target_loses_its_condition(other, conditions, targets):
    branch = shaped(f"br i1 %c, label %a, label %{other}\na: br label %b\nb:")["entry"].instructions[-1]
    assert ([one.name for one in branch.operands], [one.name for one in branch.blocks]) == (conditions, targets)


TESTS_FIRST = "br label %head\nhead: br i1 %c, label %latch, label %end\nlatch: br label %head, !llvm.loop !0\nend:"
TESTS_LAST = "br label %head\nhead: br label %latch\nlatch: br i1 %c, label %head, label %end, !llvm.loop !0\nend:"
ENDLESS = "br label %head\nhead: br label %latch\nlatch: br label %head, !llvm.loop !0\nend:"
UNROLL, DONT_UNROLL, PARTIAL_COUNT = 0x1, 0x2, 0x100  # from the specification


def hints(body, hint, target=None):
    metadata = f"!0 = distinct !{{!0, !1}}\n!1 = !{{{hint}}}"
    values = named(run(function(body, "i1 %c", before=metadata), "place-loop-hints", target=target))
    found = [(block, one) for block in values["f"].blocks for one in block.instructions if one.op == "loop"]
    assert all(block.name == "head" and block.instructions[-2] is one for block, one in found)
    return [(one.literals, [block.name for block in one.blocks]) for _, one in found]


@pytest.mark.parametrize("body", [TESTS_FIRST, TESTS_LAST], ids=["while", "do"])
def test_a_hint_moves_to_the_header_and_names_the_merge_and_the_latch(body):
    assert hints(body, '!"llvm.loop.unroll.disable"') == [((DONT_UNROLL,), ["end", "latch"])]


@pytest.mark.parametrize(
    ("count", "version", "controls"),
    [(4, "1.0", (UNROLL,)), (4, "1.4", (PARTIAL_COUNT, 4)), (1, "1.4", (DONT_UNROLL,))],
)
def test_a_count_is_kept_where_the_version_has_it(count, version, controls):
    [(found, _)] = hints(TESTS_FIRST, f'!"llvm.loop.unroll.count", i32 {count}', Target(triple=f"spirv64v{version}"))
    assert found == controls


def test_a_hint_that_spirv_lacks_leaves_nothing():
    assert hints(TESTS_FIRST, '!"llvm.loop.mustprogress"') == []


def test_a_loop_with_no_exit_keeps_its_hint_only_through_the_extension():
    hint, extended = '!"llvm.loop.unroll.enable"', Target(extensions=["SPV_INTEL_unstructured_loop_controls"])
    assert hints(ENDLESS, hint) == []
    assert hints(ENDLESS, hint, extended) == [((UNROLL,), [])]
