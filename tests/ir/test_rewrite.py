from spirvgen.frontend.llvm.reader import read_module
from spirvgen.ir.rewrite import globals_used_by, replace_constants, rewrite
from spirvgen.ir.verifier import module_globals, verify_function

TEXT = """\
@old = global i32 0
@new = global i32 1
@table = global [1 x ptr] [ptr getelementptr (i8, ptr @old, i64 1)]
define i32 @f(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = udiv i32 %n, %i
  store i32 %next, ptr @old, align 4
  br i1 true, label %loop, label %done
done:
  ret i32 %next
}
"""


def guard_division(b, instruction):
    if instruction.op == "udiv":
        dividend, divisor = instruction.operands
        return b.when(b.icmp("ne", divisor, 0), lambda: b.binary("udiv", dividend, divisor), dividend)


def test_an_instruction_may_become_control_flow():
    module = read_module(TEXT)
    [function] = module.functions
    _, counter, division, store, *_ = function.instructions()
    function.observed[store] = division
    rewrite(function, guard_division)
    verify_function(function, module_globals(module))
    *_, join, done = function.blocks
    [merged] = join.phis()
    assert (counter.operands[1], counter.blocks[1]) == (merged, join)
    assert done.instructions[0].operands == [merged] == [function.observed[store]]
    assert (merged.name, merged.origin) == ("next", division.origin)


def test_a_global_is_replaced_inside_other_constants():
    module = read_module(TEXT)
    old, new, table = module.variables
    replace_constants(module, {old: new})
    assert globals_used_by(table) == globals_used_by(module.functions[0]) == [new]
