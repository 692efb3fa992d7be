"""A kernel's argument of any type is passed as the bytes that the value has in memory."""

import numpy as np

from tests.support import compile_ir
from tools.drivers import Launch

# A type, the bytes that the host passes, and the bytes that the kernel then stores.
ARGUMENTS = [
    ("i1", "01", "01"),
    ("i3", "fd", "05"),
    ("i24", "112233ff", "112233"),
    ("i33", "11223344ffffffff", "1122334401"),
    ("i65", "1122334455667788ffffffffffffffff", "112233445566778801"),
    ("bfloat", "803f", "803f"),
    ("<4 x i1>", "f6", "06"),
    ("<1 x float>", "0000803f", "0000803f"),
    ("<5 x i8>", "1122334455ffffff", "1122334455"),
    ("<3 x i5>", "21fe", "217e"),
    ("[3 x i16]", "112233445566", "112233445566"),
    ("{ i1, i24 }", "01ffffff112233ff", "01000000112233"),
    ("{ half, half }", "11223344", "11223344"),
    ("<{ i8, i32 }>", "1122334455", "1122334455"),
]
SLOT = 16


def test_arguments_of_odd_types(driver):
    parameters = "".join(f", {type} %a{at}" for at, (type, _, _) in enumerate(ARGUMENTS))
    body = "".join(
        f"%p{at} = getelementptr i8, ptr addrspace(1) %out, i32 {SLOT * at}\n"
        f"store {type} %a{at}, ptr addrspace(1) %p{at}, align 8\n"
        for at, (type, _, _) in enumerate(ARGUMENTS)
    )
    source = f"""target datalayout = "e-i64:64"
        target triple = "spirv64-unknown-unknown"
        define spir_kernel void @k(ptr addrspace(1) %out{parameters}) {{\n{body}ret void\n}}"""
    passed = [bytes.fromhex(given) for _, given, _ in ARGUMENTS]
    launch = Launch("k", [np.zeros((len(ARGUMENTS), SLOT), np.uint8), *passed])
    [[out, *_]] = driver.run(compile_ir(source).binary, [launch])
    assert [bytes(slot).hex() for slot in out] == [stored.ljust(2 * SLOT, "0") for _, _, stored in ARGUMENTS]
