"""Ill-typed calls, and decorations and modes that can't stand. `tools.fuzzers.friendly` runs far more of them."""

import re
from collections import Counter

import pytest

import spirvgen
from spirvgen.dialects.spirv_friendly import notation, signatures
from spirvgen.spirv import grammar
from spirvgen.tablegen_data import spirv_decorations, spirv_signatures
from tools import module_checks
from tools.fuzzers.friendly import campaign

IMAGE = 'target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 0)'
MATRIX = 'target("spirv.CooperativeMatrixKHR", float, 3, 8, 8, 2)'
PARAMETERS = f"ptr addrspace(1) %p, i32 %n, float %x, double %d, {IMAGE} %image"


def kernel(body, around=""):
    return f"define spir_kernel void @k({PARAMETERS}) {{\n  {body}\n  ret void\n}}\n{around}"


def call(text):
    result, name, arguments = re.fullmatch(r"(.*) @(\w+)\((.*)\)", text).groups()
    types = re.sub(r" (%\w+|-?[\d.]+|undef)(?=, [a-z<]|$)", "", arguments)
    return kernel(f"call {text}", f"declare {result} @{name}({types})")


def decorated(instruction, *numbers):
    return kernel(f"{instruction}, !spirv.Decorations !{{!{{{', '.join(f'i32 {one}' for one in numbers)}}}}}")


def with_modes(*modes):
    nodes = [f"!{index} = !{{ptr @k, {', '.join(f'i32 {one}' for one in mode)}}}" for index, mode in enumerate(modes)]
    return kernel("", "\n".join([*nodes, f"!spirv.ExecutionMode = !{{{', '.join(node[:2] for node in nodes)}}}"]))


def test_each_case_is_refused_clearly_or_valid():
    outcomes = list(campaign.run(campaign.subjects(), seed=0, share=0.4))
    assert [(one.subject, one.detail, one.source) for one in outcomes if one.verdict == "FAILED"] == []
    verdicts = Counter(one.verdict for one in outcomes)
    assert min(verdicts["valid"], verdicts["refused"]) > 500 > 10 * verdicts["not LLVM"]


def test_the_generator_finds_a_call_that_is_not_checked(monkeypatch):
    monkeypatch.setattr(signatures, "_misfit", lambda *_: None)
    outcomes = campaign.run([one for one in campaign.subjects() if one.name == "OpIAdd"], seed=0, share=15)
    assert any(one.verdict == "FAILED" and "IAdd" in one.detail for one in outcomes)


@pytest.mark.parametrize("table, rows", [("Op", spirv_signatures.CORE), ("OpenCL.std", spirv_signatures.OPENCL_STD)])
def test_each_row_fits_the_grammar(table, rows):
    entries = {entry.name.removeprefix("Op"): entry for entry in grammar.entries(table)}
    for patterns, signature, *constraints in rows:
        assert set(constraints) <= set(signatures.CONSTRAINTS)
        for pattern in patterns.split():
            named = [entry for name, entry in entries.items() if re.fullmatch(pattern, name)]
            most = max(sum(kind.startswith("IdRef") for kind in entry.operands) for entry in named)
            listed = len(notation.words_of(signature.split(" / ")[0])) - 1
            assert listed == most or "..." in signature, pattern
            assert {"IdResult" in entry.operands for entry in named} == {
                not signature.startswith("void")
            } or table != "Op"


def test_each_instruction_of_opencl_has_one_row():
    assert all(signatures.rows_for(entry) for entry in grammar.entries("OpenCL.std"))


def test_each_pattern_names_a_decoration_or_a_mode():
    data = spirv_decorations
    for table, rows in (
        ("Decoration", (*data.HINTS, *data.DEMANDS)),
        ("ExecutionMode", data.MODE_HINTS + data.MODE_DEMANDS),
    ):
        names = [entry.name for entry in grammar.entries(table)]
        assert [one for one in " ".join(rows).split() if not any(re.fullmatch(one, name) for name in names)] == []


REFUSED = [
    (call("i32 @__spirv_IAdd(float %x, float %x)"), "operand 1 of OpIAdd is float, but must be i32"),
    (call("i32 @__spirv_ocl_sqrt(i32 %n)"), "the result of OpenCL's `sqrt` is i32, but must be a scalar or vector of"),
    (call("i32 @__spirv_IAdd_sat(i32 %n, i32 %n)"), "OpIAdd can't saturate"),
    (call("float @__spirv_ocl_sqrt_rtz(float %x)"), "can't have the suffix _rtz"),
    (call("float @__spirv_DPdx(float %x)"), "OpDPdx as a call in a compute kernel"),
    (call("i32 @__spirv_GroupNonUniformIAdd(i32 1, i32 0, i32 %n)"), "needs the scope Subgroup"),
    (call("i32 @__spirv_GroupNonUniformIAdd(i32 3, i32 3, i32 %n, i32 3)"), "a power of two"),
    (call("i32 @__spirv_GroupIAdd(i32 2, i32 %n, i32 %n)"), "needs a constant integer of 32 bits as its operand 2"),
    (call("void @__spirv_MemoryBarrier(i32 9, i32 0)"), "has 9 as its operand 1, which is no Scope"),
    (call("ptr addrspace(1) @__spirv_AccessChain(ptr addrspace(1) %p, i32 %n)"), "the type that its pointer points at"),
    (call(f"<4 x float> @__spirv_ImageRead({IMAGE} %image, i32 %n)"), "needs 2 coordinates"),
    (call(f"void @__spirv_ImageWrite({IMAGE} %image, <2 x i32> undef, float %x)"), "can't take a ReadOnly image"),
    (call("float @__spirv_BuiltInSubgroupSize()"), "is read as float"),
    (call('target("spirv.Pipe", 7) @__spirv_Undef()'), "the access qualifier of"),
    (decorated("%r = fadd float %x, %x", 39, 1), "FPRoundingMode can't be honoured: it can stand only on a conversion"),
    (decorated("%r = fptrunc double %d to float", 28), "only on a conversion to integers"),
    (decorated("%r = getelementptr i8, ptr addrspace(1) %p, i32 4", 21), "Volatile can't be honoured"),
    (decorated("%r = add i32 %n, 1", 99999), "the SPIR-V grammar lacks it"),
    (decorated("%r = fdiv float %x, %x", 6170, 0), "FPMaxErrorDecorationINTEL can't be honoured: the target lacks it"),
    (with_modes((5620, 32)), "RoundingModeRTPINTEL can't be honoured"),
    (with_modes((4462, 32), (4463, 32)), "the kernel has another RoundingModeRTE"),
    (with_modes((7,)), "OriginUpperLeft is none of a compute kernel"),
    (kernel("%r = alloca i8, align 4294967296"), "the alignment of an object is over the limit"),
    (kernel("", "@g = addrspace(1) global i8 0, align 4294967296"), "the alignment of an object is over the limit"),
]


@pytest.mark.parametrize("environment", ["opencl", "vulkan1.3"])
@pytest.mark.parametrize("source, message", REFUSED, ids=[message for _, message in REFUSED])
def test_the_error_names_the_cause(source, message, environment):
    with pytest.raises(spirvgen.CompileError, match=re.escape(message)) as caught:
        spirvgen.compile(source, environment)
    assert type(caught.value) is spirvgen.CompileError


def test_a_decoration_on_the_second_read_of_a_builtin_is_seen():
    read = "call i64 @_Z13get_global_idj(i32 0)"
    source = decorated(f"%a = {read}\n  %b = {read}", 21) + "declare i64 @_Z13get_global_idj(i32)"
    scalar = source.replace("i64", "i32").replace("_Z13get_global_idj(i32 0)", "_Z12get_work_dimv()")
    for one in source, scalar.replace("_Z13get_global_idj(i32)", "_Z12get_work_dimv()"):
        with pytest.raises(spirvgen.CompileError, match="Volatile can't be honoured"):
            spirvgen.compile(one)


@pytest.mark.parametrize("environment", ["opencl", "vulkan1.3"])
@pytest.mark.parametrize(
    "source",
    [
        decorated("%r = getelementptr i8, ptr addrspace(1) %p, i32 4", 19),
        decorated("%r = getelementptr i8, ptr addrspace(1) %p, i32 4", 44, 3),
        decorated("%r = udiv i32 %n, 3", 4469),
        with_modes((5894, 1)),
    ],
)
def test_a_hint_that_cannot_stand_is_left_out(source, environment):
    result = spirvgen.compile(source, environment)
    module_checks.validate(result.binary, environment)
    assert [warning.code for warning in result.warnings] == ["hint-dropped"]


def test_a_size_given_by_ids_reaches_vulkan():
    result = spirvgen.compile(with_modes((38, 4, 2, 1)), "vulkan1.3")
    assert "LocalSize 4 2 1" in module_checks.disassemble(result.binary)


def test_no_contraction_overrides_the_flags():
    source = decorated("%r = fmul fast float %x, %x", 42).replace("ret ", "store float %r, ptr addrspace(1) %p\nret ")
    for environment, mark in ("opencl", "ContractionOff"), ("vulkan1.3", "NoContraction"):
        assert module_checks.disassemble(spirvgen.compile(source, environment).binary).count(mark) == 1


@pytest.mark.parametrize("environment", ["opencl", "vulkan1.3"])
@pytest.mark.parametrize(
    "text",
    [
        f"<2 x float> @__spirv_ImageRead({IMAGE} %image, <2 x i32> undef)",
        f"i64 @__spirv_CooperativeMatrixLengthKHR({MATRIX} undef)",
        "float @__spirv_GroupNonUniformBroadcast(i32 3, float %x, i32 %n)",
        "i32 @__spirv_SDot(i32 %n, i32 %n)",
    ],
)
def test_what_sycl_writes_loosely_is_valid(text, environment):
    binary = spirvgen.compile(call(text), spirvgen.Target(environment, extensions=["all"])).binary
    module_checks.validate(binary, environment)


@pytest.mark.parametrize(
    "text, orders",
    [
        ("i32 @__spirv_AtomicLoad(ptr addrspace(1) %p, i32 1, i32 520)", [514]),
        ("void @__spirv_AtomicStore(ptr addrspace(1) %p, i32 1, i32 520, i32 %n)", [516]),
        (
            "i32 @__spirv_AtomicCompareExchange(ptr addrspace(1) %p, i32 1, i32 516, i32 520, i32 %n, i32 %n)",
            [520, 514],
        ),
    ],
)
def test_an_atomic_keeps_the_orders_that_it_can_have(text, orders):
    assembly = module_checks.disassemble(spirvgen.compile(call(text)).binary)
    constants = dict(re.findall(r"(%\d+) = OpConstant %\d+ (\d+)", assembly))
    operands = re.search("OpAtomic.*", assembly)[0].split()
    assert [int(constants[one]) for one in operands if one in constants] == [1, *orders]


def test_an_image_builtin_must_fit_its_image():
    source = call(f"<4 x float> @_Z11read_imagef14ocl_image2d_roi({IMAGE} %image, i32 %n)")
    with pytest.raises(spirvgen.CompileError, match="for read_imagef, needs 2 coordinates"):
        spirvgen.compile(source)
