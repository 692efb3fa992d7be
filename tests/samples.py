"""Small inputs that the tests of the library and of the command line share."""


def kernel(body="", before=""):
    """`before` is on line 1, and `body` starts on line 3."""
    return f"{before}\ndefine spir_kernel void @k(ptr addrspace(1) %p) {{\n{body}\n  ret void\n}}\n"


GOOD = kernel("  %x = load i32, ptr addrspace(1) %p\n  %y = add i32 %x, 7\n  store i32 %y, ptr addrspace(1) %p")
BAD = kernel('  call void asm "nop", ""()')
TYPO = kernel("  %id = call i64 @_Z13get_globel_idj(i32 0)", "declare i64 @_Z13get_globel_idj(i32)")
