"""Inlining and promotion stay within bounds. What they compute is checked by the files in `files/flat-pointers`."""

from tests.support import compile_ir

KERNEL = 'target triple = "nvptx64"\ndefine ptx_kernel void @k(ptr %p) { call void @f0(ptr %p)  ret void }\n'


def calls(depth, times):
    """Each function calls the next `times` times, and the last one stores."""
    functions = [f"define internal void @f{depth}(ptr %p) {{ store volatile i32 1, ptr %p  ret void }}"]
    for level in range(depth):
        functions.append(
            f"define internal void @f{level}(ptr %p) {{ {f'call void @f{level + 1}(ptr %p) ' * times} ret void }}"
        )
    return KERNEL + "\n".join(functions)


def test_a_chain_deeper_than_the_python_stack_is_inlined():
    assembly = compile_ir(calls(1500, 1)).disassemble()
    assert "OpFunctionCall" not in assembly
    assert "Generic" not in assembly


def test_exponential_growth_stops_and_leaves_pointers_generic():
    result = compile_ir(calls(40, 2))
    assert len(result.binary) < 1_000_000
    assert "OpPtrCastToGeneric" in result.disassemble()


def test_spir_modules_are_left_as_they_are():
    source = """
        define internal void @set(ptr addrspace(4) %p) { store i32 1, ptr addrspace(4) %p  ret void }
        define spir_kernel void @k(ptr addrspace(1) %p) {
          %generic = addrspacecast ptr addrspace(1) %p to ptr addrspace(4)
          call void @set(ptr addrspace(4) %generic)
          ret void
        }"""
    assert "OpFunctionCall" in compile_ir(source).disassemble()
    assert "OpFunctionCall" not in compile_ir(source, "opencl1.2").disassemble()
