"""Operations that have no rule, and that the selector writes as the grammar describes them."""

from spirvgen import Target
from tests.passes import function, having, listing, run


def selected(calls, target=None):
    """Each call is `(result, name, arguments)`, and the result of the first is `%r0`."""
    body = [
        f"{f'%r{n} = ' * (type != 'void')}call spir_func {type} @{name}({given})"
        for n, (type, name, given) in enumerate(calls)
    ]
    declared = {
        f"declare spir_func {type} @{name}({', '.join(one.rpartition(' ')[0] for one in given.split(','))})"
        for type, name, given in calls
    }
    text = function("\n".join(body), "float %x, i32 %a, <2 x i32> %v", before="\n".join(declared))
    return listing(
        run(text, "dialects", "drop-unused-symbols", "emit-intrinsics", "prelegalize", "select", target=target)
    )


def test_extended_instructions_share_one_import():
    lines = selected([("float", "_Z4fabsf", "float %x"), ("float", "_Z4fmaxff", "float %r0, float 2.0")])
    [library] = (line.split()[0] for line in having(lines, 'OpExtInstImport "OpenCL.std"'))
    assert having(lines, "OpExtInst ") == [
        f"%r0 = OpExtInst %float {library} fabs %x",
        f"%r1 = OpExtInst %float {library} fmax %r0 %float_2",
    ]


def test_an_instruction_without_a_result_takes_its_numbers_as_ids():
    lines = selected([("void", "__spirv_ControlBarrier", "i32 2, i32 3, i32 272")])
    assert "OpControlBarrier %uint_2 %uint_3 %uint_272" in lines


def test_calls_that_differ_only_in_a_literal_each_keep_their_own():
    lines = selected([("i32", "__spirv_GroupIAdd", f"i32 2, i32 {operation}, i32 %a") for operation in (0, 1, 0)])
    assert having(lines, "OpGroupIAdd") == [
        f"%r{number} = OpGroupIAdd %uint %uint_2 {name} %a"
        for number, name in enumerate(["Reduce", "InclusiveScan", "Reduce"])
    ]
    assert "OpCapability Groups" in lines


def test_an_instruction_brings_its_capability_and_its_extension():
    lines = selected(
        [("i32", "__spirv_SubgroupShuffleINTEL", "i32 %a, i32 1")], Target(extensions=["SPV_INTEL_subgroups"])
    )
    assert "%r0 = OpSubgroupShuffleINTEL %uint %a %uint_1" in lines
    assert {"OpCapability SubgroupShuffleINTEL", 'OpExtension "SPV_INTEL_subgroups"'} <= set(lines)
