from spirvgen.frontend.llvm.reader import read_module
from spirvgen.ir.metadata import Location

TEXT = """\
@g = global i32 0, !dbg !8
define void @f() !dbg !2 {
  %a = add i32 1, 2, !dbg !4
  %b = add i32 1, 2, !dbg !6
  %c = add i32 1, 2, !dbg !7
  %"d, !dbg !4" = add i32 1, 2
  ret void, !dbg !10
}
!0 = !DIFile(filename: "kernel.cl", directory: "/src")
!1 = !DIFile(filename: "helpers.h", directory: "/src")
!2 = distinct !DISubprogram(name: "f", file: !0, line: 3, spFlags: DISPFlagDefinition | DISPFlagOptimized)
!3 = distinct !DILexicalBlock(scope: !2, file: !1, line: 9)
!4 = !DILocation(line: 4, column: 7, scope: !2)
!5 = distinct !DISubprogram(name: "fileless")
!6 = !DILocation(line: 10, column: 2, scope: !3, inlinedAt: !4)
!7 = !DILocation(line: 0, scope: !5)
!8 = !DIGlobalVariableExpression(var: !9, expr: !DIExpression())
!9 = distinct !DIGlobalVariable(name: "g", file: !0, line: 1, isLocal: false)
!10 = distinct !DILocation(line: 5, scope: !2, inlinedAt: !10)
"""


def test_location_of_each_instruction():
    module = read_module(TEXT)
    call = Location("kernel.cl", 4, 7, None)
    assert [module.metadata.place(one.location) for one in module.functions[0].instructions()] == [
        call,
        Location("helpers.h", 10, 2, call),
        Location("", 0, 0, None),
        None,
        Location("kernel.cl", 5, 0, None),
    ]


def test_location_of_a_function_and_a_variable():
    module = read_module(TEXT)
    assert module.metadata.place(module.functions[0].location) == Location("kernel.cl", 3, 0, None)
    assert module.metadata.place(module.variables[0].location) == Location("kernel.cl", 1, 0, None)
