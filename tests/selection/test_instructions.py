"""The words, decorations and requirements of each rule. The expected names are from the specification."""

import pytest

from spirvgen import CompileError, Target
from spirvgen.selection.selector import RULES
from spirvgen.selection.stage import SELECT
from tests.passes import function, having, listing, named, run, selected

PARAMETERS = (
    "i32 %a, i32 %b, i64 %n, float %x, float %y, double %d, i1 %c, i1 %e, <2 x i32> %v, <2 x i32> %w,"
    "{i32, [2 x i32]} %s, [2 x i32] %t, ptr addrspace(1) %p, ptr addrspace(4) %g"
)
BEFORE = "declare spir_func i32 @callee(i32, float)"


def pairs(text):
    return [pair.split(":") for pair in text.split()]


INTEGERS = """add:IAdd sub:ISub mul:IMul udiv:UDiv sdiv:SDiv urem:UMod srem:SRem and:BitwiseAnd or:BitwiseOr
    xor:BitwiseXor shl:ShiftLeftLogical lshr:ShiftRightLogical ashr:ShiftRightArithmetic"""
FLOATS = "fadd:FAdd fsub:FSub fmul:FMul fdiv:FDiv"
BOOLEANS = "and:LogicalAnd or:LogicalOr xor:LogicalNotEqual"
INTEGER_ORDERS = """eq:IEqual ne:INotEqual ult:ULessThan ule:ULessThanEqual ugt:UGreaterThan uge:UGreaterThanEqual
    slt:SLessThan sle:SLessThanEqual sgt:SGreaterThan sge:SGreaterThanEqual"""
FLOAT_ORDERS = """ord:Ordered uno:Unordered oeq:FOrdEqual one:FOrdNotEqual olt:FOrdLessThan ole:FOrdLessThanEqual
    ogt:FOrdGreaterThan oge:FOrdGreaterThanEqual ueq:FUnordEqual une:FUnordNotEqual ult:FUnordLessThan
    ule:FUnordLessThanEqual ugt:FUnordGreaterThan uge:FUnordGreaterThanEqual"""
BYTES = "%_ptr_CrossWorkgroup_uchar"

RESULTS = {
    **{f"{op} i32 %a, %b": f"Op{name} %uint %a %b" for op, name in pairs(INTEGERS)},
    **{f"{op} float %x, %y": f"Op{name} %float %x %y" for op, name in pairs(FLOATS)},
    **{f"{op} i1 %c, %e": f"Op{name} %bool %c %e" for op, name in pairs(BOOLEANS)},
    **{f"icmp {order} i32 %a, %b": f"Op{name} %bool %a %b" for order, name in pairs(INTEGER_ORDERS)},
    **{f"fcmp {order} float %x, %y": f"Op{name} %bool %x %y" for order, name in pairs(FLOAT_ORDERS)},
    "fneg float %x": "OpFNegate %float %x",
    "trunc i64 %n to i32": "OpUConvert %uint %n",
    "zext i32 %a to i64": "OpUConvert %ulong %a",
    "sext i32 %a to i64": "OpSConvert %ulong %a",
    "fptrunc double %d to float": "OpFConvert %float %d",
    "fpext float %x to double": "OpFConvert %double %x",
    "fptoui float %x to i32": "OpConvertFToU %uint %x",
    "fptosi float %x to i32": "OpConvertFToS %uint %x",
    "uitofp i32 %a to float": "OpConvertUToF %float %a",
    "sitofp i32 %a to float": "OpConvertSToF %float %a",
    "bitcast i32 %a to float": "OpBitcast %float %a",
    "ptrtoint ptr addrspace(1) %p to i64": "OpConvertPtrToU %ulong %p",
    "inttoptr i64 %n to ptr addrspace(1)": f"OpConvertUToPtr {BYTES} %n",
    "addrspacecast ptr addrspace(1) %p to ptr addrspace(4)": "OpPtrCastToGeneric %_ptr_Generic_uchar %p",
    "addrspacecast ptr addrspace(4) %g to ptr addrspace(1)": f"OpGenericCastToPtr {BYTES} %g",
    "select i1 %c, i32 %a, i32 7": "OpSelect %uint %c %a %uint_7",
    "call spir_func i32 @callee(i32 %a, float %x)": "OpFunctionCall %uint %callee %a %x",
    "alloca float": "OpVariable %_ptr_Function_float Function",
    "load i8, ptr addrspace(1) %p, align 2": "OpLoad %uchar %p Aligned 2",
    "load volatile i8, ptr addrspace(1) %p": "OpLoad %uchar %p Volatile|Aligned 1",
    "load i8, ptr addrspace(1) %p, !nontemporal !{i32 1}": "OpLoad %uchar %p Aligned|Nontemporal 1",
    "getelementptr i8, ptr addrspace(1) %p, i64 %n": f"OpPtrAccessChain {BYTES} %p %n",
    "getelementptr inbounds i8, ptr addrspace(1) %p, i64 %n": f"OpInBoundsPtrAccessChain {BYTES} %p %n",
    "extractelement <2 x i32> %v, i32 1": "OpCompositeExtract %uint %v 1",
    "extractelement <2 x i32> %v, i32 %a": "OpVectorExtractDynamic %uint %v %a",
    "insertelement <2 x i32> %v, i32 %b, i32 1": "OpCompositeInsert %v2uint %b %v 1",
    "insertelement <2 x i32> %v, i32 %b, i32 %a": "OpVectorInsertDynamic %v2uint %v %b %a",
    "shufflevector <2 x i32> %v, <2 x i32> %w, <3 x i32> <i32 3, i32 poison, i32 0>": (
        "OpVectorShuffle %v3uint %v %w 3 4294967295 0"
    ),
    "extractvalue {i32, [2 x i32]} %s, 1, 0": "OpCompositeExtract %uint %s 1 0",
    "insertvalue [2 x i32] %t, i32 %a, 1": "OpCompositeInsert %_arr_uint_uint_2 %a %t 1",
}
NEXT = "\nyes: br label %no\nno:"
STATEMENTS = {
    "store volatile i8 5, ptr addrspace(1) %p, align 4": "OpStore %p %uchar_5 Volatile|Aligned 4",
    "br label %no" + NEXT: "OpBranch %no",
    "br i1 %c, label %yes, label %no" + NEXT: "OpBranchConditional %c %yes %no",
    "switch i32 %a, label %no [i32 -1, label %yes i32 2, label %no]" + NEXT: "OpSwitch %a %no 4294967295 %yes 2 %no",
    "switch i64 %n, label %no [i64 4294967298, label %yes]" + NEXT: "OpSwitch %n %no 4294967298 %yes",
    "unreachable" + NEXT: "OpUnreachable",
    "ret void" + NEXT: "OpReturn",
}


def module(body, before=""):
    return function(body, PARAMETERS, before=f"{BEFORE}\n{before}")


def first_in_body(lines):
    return lines[lines.index("%entry = OpLabel") + 1]


@pytest.mark.parametrize("instruction", RESULTS)
def test_an_instruction_with_a_result(instruction):
    assert first_in_body(selected(module(f"%r = {instruction}"))) == f"%r = {RESULTS[instruction]}"


@pytest.mark.parametrize("instruction", STATEMENTS, ids=STATEMENTS.values())
def test_an_instruction_without_one(instruction):
    assert first_in_body(selected(module(instruction))) == STATEMENTS[instruction]


def test_each_rule_for_an_operation_of_llvm_has_a_row():
    tested_apart = {"phi", "loop", "compose"}
    assert set(RULES) - {text.split()[0] for text in (*RESULTS, *STATEMENTS)} == {*tested_apart, "words"}


def test_a_phi_pairs_each_value_with_its_parent():
    lines = selected(module(f"br i1 %c, label %yes, label %no{NEXT} %r = phi i32 [%a, %entry], [%b, %yes]"))
    assert "%r = OpPhi %uint %a %entry %b %yes" in lines


def test_a_loop_hint_comes_just_before_the_branch():
    body = "br label %head\nhead: br i1 %c, label %latch, label %end\nlatch: br label %head, !llvm.loop !0\nend:"
    lines = selected(module(body, '!0 = distinct !{!0, !{!"llvm.loop.unroll.disable"}}'))
    assert lines[lines.index("OpBranchConditional %c %latch %end") - 1] == "OpLoopMerge %end %latch DontUnroll"


def test_a_vector_is_composed_of_its_operands():
    job = run(module("%r = insertelement <2 x i32> %v, i32 %a, i32 %b"), "emit-intrinsics", "prelegalize")
    made = named(job)["r"]
    made.op, made.operands = "compose", made.operands[1:]  # no text of LLVM's gives this operation
    for step in SELECT.passes:
        step(job)
    assert first_in_body(listing(job)) == "%r = OpCompositeConstruct %v2uint %a %b"


V1_4 = Target(triple="spirv64v1.4")
WRAPS = Target(extensions=["SPV_KHR_no_integer_wrap_decoration"])


@pytest.mark.parametrize(
    ("instruction", "target", "decorations"),
    [
        ("alloca i32, align 16", None, ["Alignment 16"]),
        ("add i32 %a, %b", V1_4, []),
        ("add nsw i32 %a, %b", V1_4, ["NoSignedWrap"]),
        ("shl nuw i32 %a, %b", V1_4, ["NoUnsignedWrap"]),
        ("mul nsw i32 %a, %b", WRAPS, ["NoSignedWrap"]),
        ("add nsw nuw i32 %a, %b", None, []),  # a hint never raises the version
        ("fadd float %x, %y", None, []),
        ("fmul nnan nsz float %x, %y", None, ["FPFastMathMode NotNaN|NSZ"]),
        ("fdiv ninf arcp float %x, %y", None, ["FPFastMathMode NotInf|AllowRecip"]),
        ("fadd reassoc contract float %x, %y", None, []),
        ("fsub fast float %x, %y", None, ["FPFastMathMode NotNaN|NotInf|NSZ|AllowRecip|Fast"]),
        (
            "fadd reassoc contract float %x, %y",
            Target(triple="spirv64v1.2", extensions=["SPV_KHR_float_controls2"]),
            ["FPFastMathMode AllowContract|AllowReassoc"],
        ),
    ],
)
def test_flags_become_decorations(instruction, target, decorations):
    lines = selected(module(f"%r = {instruction}"), target=target)
    assert having(lines, "OpDecorate %r ") == [f"OpDecorate %r {one}" for one in decorations]


def test_an_extension_is_declared_only_if_it_is_used():
    used, unused = (selected(module(f"%r = add {flag} i32 %a, %b"), target=WRAPS) for flag in ("nsw", ""))
    assert having(used, "OpExtension") == ['OpExtension "SPV_KHR_no_integer_wrap_decoration"']
    assert having(unused, "OpExtension") == []


def test_alias_scopes_need_their_extension():
    scopes = "!0 = distinct !{!0}\n!1 = distinct !{!1, !0}\n!2 = !{!1}"
    text = module("%r = load i8, ptr addrspace(1) %p, !alias.scope !2", scopes)
    assert first_in_body(selected(text)) == "%r = OpLoad %uchar %p Aligned 1"
    lines = selected(text, target=Target(extensions=["SPV_INTEL_memory_access_aliasing"]))
    [scope_list] = (line.split()[0] for line in having(lines, "OpAliasScopeListDeclINTEL"))
    assert first_in_body(lines) == f"%r = OpLoad %uchar %p Aligned|AliasScopeINTELMask 1 {scope_list}"
    assert "OpCapability MemoryAccessAliasingINTEL" in lines


def test_a_write_to_constant_memory_is_refused():
    with pytest.raises(CompileError, match="a write to constant memory"):
        selected(function("store i8 0, ptr addrspace(2) %p", "ptr addrspace(2) %p"))


def test_a_switch_has_at_most_16383_cases():
    cases = " ".join(f"i32 {number}, label %yes" for number in range(16384))
    with pytest.raises(CompileError, match="a switch has 16384 cases"):
        selected(module(f"switch i32 %a, label %no [{cases}]{NEXT}"))
