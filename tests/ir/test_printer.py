from spirvgen.frontend.llvm.reader import read_module
from spirvgen.ir.printer import Printer, print_module
from spirvgen.ir.types import FLOAT, I32, pointer_type
from spirvgen.ir.values import Argument, Instruction

TEXT = """\
@text = private addrspace(2) constant [2 x i8] c"a\\00"
@mixed = addrspace(1) global { i1, <2 x half>, ptr addrspace(2) } { i1 true, <2 x half> <half 0xH3E00, half undef>, \
ptr addrspace(2) getelementptr (i8, ptr addrspace(2) @text, i64 1) }
@outside = external addrspace(1) global i8
declare i32 @printf(ptr addrspace(2), ...)
define spir_kernel void @k(ptr addrspace(1) %out, i32 %0) {
  %2 = add nsw i32 %0, -1
  %small = icmp ult i32 %2, 4
  br i1 %small, label %3, label %done
3:
  %old = atomicrmw volatile add ptr addrspace(1) %out, i32 1 syncscope("device") acquire, align 4
  br label %done
done:
  %x = phi ptr addrspace(1) [ null, %1 ], [ %out, %3 ]
  ret void
}
"""
PRINTED = """\
@text = private ptr addrspace(2) constant [2 x i8] b'a\\x00'
@mixed = external ptr addrspace(1) global { i1, <2 x half>, ptr addrspace(2) } \
{i1 true, <2 x half> <half 1.5, half undef>, ptr addrspace(2) getelementptr (i8, ptr addrspace(2) @text, i64 1)}
@outside = external ptr addrspace(1) global i8
declare external i32 @printf(ptr addrspace(2) %0, ...)

define external spir_kernel void @k(ptr addrspace(1) %out, i32 %1) {
2:
  %3 = add nsw i32 %1, i32 -1 -> i32
  %small = icmp ult i32 %3, i32 4 -> i1
  br i1 %small, %5, %done
5:
  %old = atomicrmw volatile acquire device add ptr addrspace(1) %out, i32 1, align 4 -> i32
  br %done
done:
  %x = phi ptr addrspace(1) null, ptr addrspace(1) %out, %2, %5 -> ptr addrspace(1)
  ret
}
"""


def test_a_module():
    assert print_module(read_module(TEXT)) == PRINTED


def test_annotations_and_decorations_are_comments():
    cast = Instruction("inttoptr", pointer_type(1), [Argument(I32, "address")])
    cast.annotation, cast.decorations = pointer_type(1, FLOAT), (("Alignment", 4),)
    assert Printer().instruction(cast).endswith("-> ptr addrspace(1)  ; float addrspace(1)*, Alignment 4")


def test_no_two_values_print_alike():
    printer, values = Printer(), [Argument(I32, name) for name in ("x", "x3", "", "x", "x", "")]
    names = [printer.name(value) for value in values]
    assert len(set(names)) == len(values)
    assert [printer.name(value) for value in values] == names
