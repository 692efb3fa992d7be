"""`remarks=["matrix"]`."""

from tests.matrix.kernels import Kernel
from tests.support import compile_ir, run_cli

DEBUG_INFO = """
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!9}
!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: LineTablesOnly)
!1 = !DIFile(filename: "main.c", directory: "")
!2 = !DIFile(filename: "algebra.h", directory: "")
!3 = distinct !DISubprogram(name: "kernel", file: !1, line: 1, type: !8, spFlags: DISPFlagDefinition, unit: !0)
!4 = distinct !DISubprogram(name: "put", file: !2, line: 1, type: !8, spFlags: DISPFlagDefinition, unit: !0)
!5 = !DILocation(line: 10, column: 3, scope: !3)
!6 = !DILocation(line: 2, column: 7, scope: !4, inlinedAt: !5)
!8 = !DISubroutineType(types: !{})
!9 = !{i32 2, !"Debug Info Version", i32 3}
"""


def remarks(kernel):
    return [remark.message.splitlines() for remark in compile_ir(str(kernel), remarks=["matrix"]).remarks]


def test_remarks_come_only_on_request():
    assert compile_ir(str(Kernel().product(2, 2, 2))).remarks == ()


def test_shared_and_reused_subtrees_are_marked():
    k = Kernel()
    a = k.load("%a", (4, 2))
    square = k.multiply(a, k.transpose(a))
    k.store(square).store(k.binary("fadd", square, k.load("%b", (4, 4))))
    first, second = remarks(k)
    assert first == [
        "expression 1 is lowered with 4 stores, 0 loads, 0 compute ops; "
        "it shares 0 stores, 2 loads, 12 compute ops with other expressions",
        "    column.major.store 4x4 float %c",
        "      multiply 4x2 * 2x4 float (shared with expression 2)",
        "        column.major.load 4x2 float %a",
        "        transpose 2x4 float",
        "          column.major.load 4x2 float %a (reused)",
    ]
    assert second[0].startswith("expression 2 is lowered with 4 stores, 4 loads, 4 compute ops; it shares")
    assert second[3] == "        multiply 4x2 * 2x4 float (shared with expression 1)"


def test_work_in_loops_counts_once_for_each_turn():
    [[summary, *_]] = remarks(Kernel().product(64, 64, 64))
    pieces = 64 * 64 // 16
    assert summary.endswith(f"{pieces} stores, {pieces * 16 * 2} loads, {pieces * 64 * 2} compute ops")


def test_a_conflict_of_shapes_is_marked():
    k = Kernel()
    [[_, _, load]] = remarks(k.store((k.load("%a", (2, 3))[0], (3, 2))))
    assert load.endswith("column.major.load 2x3 float %a (re-split as 3x2)")


def test_locations_go_through_inlining(tmp_path, capsys):
    k = Kernel()
    k.store(k.load("%a", (2, 2)))
    k.lines = [f"{k.lines[0]}, !dbg !5", f"{k.lines[1]}, !dbg !6"]
    (tmp_path / "in.ll").write_text(str(k).replace("%b) {", "%b) !dbg !3 {") + DEBUG_INFO)
    assert run_cli("--remarks=matrix", tmp_path / "in.ll") == 0
    head, store, load = capsys.readouterr().err.splitlines()
    assert head.startswith("main.c:10: remark: in function 'kernel': expression 1")
    assert store == "    column.major.store 2x2 float %c at algebra.h:2:7, inlined at main.c:10:3"
    assert load.startswith("      column.major.load 2x2 float %a at main.c:10:3")
