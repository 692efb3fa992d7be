"""Debug info that passes LLVM's verifier, but that SPIR-V can't hold as it is."""

import pytest

from tests.selection.debug_info.described import FULL, Described
from tests.support import compile_ir

FRAME = """
target triple = "spirv64"
{symbols}
define spir_kernel void @k(ptr addrspace(1) %out, i32 %n) !dbg !3 {{
{body}
  ret void, !dbg !5
}}
!llvm.dbg.cu = !{{!0}}
!llvm.module.flags = !{{!1}}
!0 = distinct !DICompileUnit(language: DW_LANG_OpenCL, file: !2, emissionKind: {kind}{unit})
!1 = !{{i32 2, !"Debug Info Version", i32 3}}
!2 = !DIFile({file})
!3 = distinct !DISubprogram(name: "k", file: !2, line: 1, unit: !0, spFlags: DISPFlagDefinition)
!4 = !DILocalVariable(name: "v", scope: !3, file: !2, line: 2, type: !10)
!5 = !DILocation(line: 2, column: 3, scope: !3)
!6 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
{nodes}
"""
DEFAULTS = {
    "symbols": "",
    "body": "#dbg_value(i32 %n, !4, !DIExpression(), !5)",
    "kind": "FullDebug",
    "unit": "",
    "file": 'filename: "k.cl", directory: "/src"',
    "nodes": '!10 = !DIBasicType(name: "wide", size: 128, encoding: DW_ATE_unsigned)',
}


def describe(warning=None, **parts):
    """Also checks that the module is valid with lines alone, and that debug info leaves its code as it is."""
    text = FRAME.format(**DEFAULTS | parts)
    result = compile_ir(text, FULL)
    assert [warning in one.message for one in result.warnings] == [True] * bool(warning)
    module = Described(result.binary)
    for options in ({}, {"strip": True}):
        assert module.code() == Described(compile_ir(text, **options).binary).code()
    return module


def operations(record):
    return [operation.operands for operation in record[2].operands]


@pytest.mark.parametrize(
    ("file", "path"),
    [
        ('filename: "k.cl", directory: "/src/"', "/src/k.cl"),
        ('filename: "/else/k.cl", directory: "/src"', "/else/k.cl"),
        ('filename: "C:/k.cl", directory: "D:/src"', "C:/k.cl"),
        (r'filename: "a\00b\FF\C3\A9", directory: ""', "a b?é"),
        (f'filename: "{"x" * 300_000}", directory: ""', "x" * 16_000),
    ],
    ids=["relative", "absolute", "windows", "bytes", "long"],
)
def test_paths(file, path):
    module = describe(file=file)
    assert module.all("OpLine")[0].operands == (path, "2", "3")
    assert module.all("OpSource")[0][2] == path


def test_a_unit_that_asks_for_no_debug_info_gets_none():
    ops = {entry.op for entry in describe(kind="NoDebug").entries}
    assert not [op for op in ops if op.startswith("Debug") or op in ("OpLine", "OpString", "OpExtension")]


@pytest.mark.parametrize(
    ("nodes", "type"),
    [
        ("!10 = !DIDerivedType(tag: DW_TAG_const_type, baseType: null)", "void const"),
        ('!10 = !DIDerivedType(tag: DW_TAG_typedef, name: "t", baseType: null)', "t=void"),
        ("!10 = !DIDerivedType(tag: DW_TAG_immutable_type, baseType: !6)", "int"),
        ("!10 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !6, dwarfAddressSpace: 77)", "int *8"),
        ("!10 = !DIDerivedType(tag: DW_TAG_ptr_to_member_type, baseType: !6, extraData: !6)", "member pointer"),
        ('!10 = !DICompositeType(tag: DW_TAG_enumeration_type, name: "e", flags: DIFlagFwdDecl)', "e"),
        ('!10 = !DICompositeType(tag: DW_TAG_variant_part, name: "p", size: 8)', "p"),
        ('!10 = !DICompositeType(tag: DW_TAG_structure_type, name: "s", size: 1099511627776)', "s{}"),
        ('!10 = !DIStringType(name: "text", size: 80)', "text"),
        *(
            (f"!10 = !DICompositeType(tag: DW_TAG_array_type, baseType: !6, elements: !{{{ranges}}})", type)
            for ranges, type in [
                ("", "[0]int"),
                ("!DISubrange(count: -1)", "[0]int"),
                ("!DISubrange(count: !4)", "[0]int"),
                ("!DISubrange(count: 8589934592)", "[0]int"),
                ("!DISubrange(count: 2), !DISubrange(lowerBound: -1, upperBound: 1)", "[2][3]int"),
            ]
        ),
    ],
)
def test_types_with_no_direct_form(nodes, type):
    assert describe(nodes=nodes).type_of("v") == type


def test_a_type_that_is_defined_by_itself_is_dropped():
    nodes = """
    !10 = distinct !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !11, size: 64)
    !11 = distinct !DIDerivedType(tag: DW_TAG_const_type, baseType: !10)"""
    assert describe("defined by itself", nodes=nodes).type_of("v") == "? const *8"


def test_a_scope_that_lies_in_itself_is_dropped():
    nodes = """
    !10 = !DIDerivedType(tag: DW_TAG_typedef, name: "t", scope: !11, baseType: !6)
    !11 = distinct !DINamespace(name: "n", scope: !11)"""
    namespace = describe("defined by itself", nodes=nodes).named("DebugTypedef", "t")[5]
    assert (namespace[4], namespace[3].op) == ("n", "DebugCompilationUnit")


def test_a_node_that_holds_an_unsupported_constant_is_dropped():
    nodes = """
    !10 = !DICompositeType(tag: DW_TAG_structure_type, name: "s", size: 32, elements: !{!11})
    !11 = !DIDerivedType(tag: DW_TAG_member, baseType: !6, extraData: <vscale x 2 x i32> zeroinitializer)"""
    assert describe("scalable vector", nodes=nodes).type_of("v") == "?"


def test_a_cycle_is_cut_at_a_record_wherever_it_is_entered():
    nodes = """
    !10 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !11, size: 64)
    !11 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "s", size: 64, elements: !{!12})
    !12 = !DIDerivedType(tag: DW_TAG_member, name: "next", baseType: !10, size: 64)"""
    assert describe(nodes=nodes).type_of("v") == "s{next@0: s{} *8} *8"


def test_a_long_chain_of_types():
    nodes = [f"!{n} = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !{n + 1})" for n in range(10, 2010)]
    result = compile_ir(FRAME.format(**DEFAULTS | {"nodes": "\n".join([*nodes, "!2010 = !DIBasicType()"])}), FULL)
    assert result.disassemble().count("DebugTypePointer") == 2000


def test_more_enumerators_than_an_instruction_holds():
    nodes = f"""
    !11 = !DIEnumerator(name: "too wide", value: 4294967296)
    !12 = !DIEnumerator(name: "one", value: 1)
    !10 = !DICompositeType(tag: DW_TAG_enumeration_type, name: "e", size: 64, elements: !{{!11{", !12" * 33_000}}})"""
    enumerators = describe("no room", nodes=nodes).named("DebugTypeEnum", "e").operands[8:]
    assert set(enumerators) == {1, "one"}


@pytest.mark.parametrize(
    "body",
    [
        "#dbg_value(double 1.0, !4, !DIExpression(), !5)",
        "#dbg_value(i128 1, !4, !DIExpression(), !5)",
        "#dbg_value(i32 poison, !4, !DIExpression(), !5)",
        "#dbg_value(!{}, !4, !DIExpression(), !5)",
        "#dbg_value(ptr addrspace(1) @g, !4, !DIExpression(), !5)",
        "#dbg_value(ptr @k, !4, !DIExpression(), !5)",
        "#dbg_value(i32 %n, !4, !DIExpression(DW_OP_constu, 3, DW_OP_mul, DW_OP_stack_value), !5)",
        "#dbg_value(i32 %n, !4, !DIExpression(DW_OP_plus_uconst, 4294967296, DW_OP_stack_value), !5)",
        "#dbg_value(!DIArgList(i32 %n, i32 %n), !4, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1), !5)",
        "#dbg_value(i32 %later, !4, !DIExpression(), !5)\n %later = add i32 %n, 1",
        "%wide = zext i32 %n to i128\n #dbg_value(i128 %wide, !4, !DIExpression(), !5)",
        "br label %on\n dead:\n %x = add i32 %n, 1\n br label %on\n on:\n #dbg_value(i32 %x, !4, !DIExpression(), !5)",
        "%c = icmp eq i32 %n, 0\n br i1 %c, label %arm, label %on\n arm:\n %x = add i32 %n, 1\n br label %on\n"
        "on:\n #dbg_value(i32 %x, !4, !DIExpression(), !5)",
    ],
)
def test_a_value_that_is_lost_ends_the_one_before(body):
    [record] = describe(body=body, symbols="@g = external addrspace(1) global i32").all("DebugValue")
    assert (record[1].op, operations(record)) == ("OpUndef", [])


def test_a_lost_fragment_ends_only_itself():
    body = "#dbg_value(i32 %n, !4, !DIExpression(DW_OP_not, DW_OP_stack_value, DW_OP_LLVM_fragment, 32, 64), !5)"
    [record] = describe(body=body).all("DebugValue")
    assert (record[1].op, operations(record)) == ("OpUndef", [(9, 32, 64)])


def test_values_that_are_kept():
    body = """
    #dbg_value(i32 7, !4, !DIExpression(DW_OP_plus_uconst, 2, DW_OP_stack_value), !5)
    %bits = call i32 @llvm.bswap.i32(i32 %n), !dbg !5
    #dbg_value(i32 %bits, !4, !DIExpression(), !5)
    store i32 %bits, ptr addrspace(1) %out, !DIAssignID !7
    #dbg_assign(i32 %n, !4, !DIExpression(), !7, ptr addrspace(1) %out, !DIExpression(DW_OP_deref), !5)"""
    module = describe(body=body, nodes=DEFAULTS["nodes"] + "\n!7 = distinct !DIAssignID()")
    constant, expanded, assigned = module.all("DebugValue")
    assert (constant[1], operations(constant)) == (7, [(3, 2), (7,)])
    assert expanded[1] is module.all("OpStore")[0][1]
    assert (assigned[1].op, operations(assigned)) == ("OpFunctionParameter", [])


def test_only_a_variable_or_a_parameter_is_declared():
    body = """
    %slot = alloca [8 x i32]
    %generic = addrspacecast ptr %slot to ptr addrspace(4)
    #dbg_declare(ptr addrspace(4) %generic, !4, !DIExpression(), !5)
    %inner = getelementptr i32, ptr %slot, i32 4
    #dbg_declare(ptr %inner, !4, !DIExpression(DW_OP_LLVM_fragment, 0, 32), !5)
    #dbg_declare(ptr poison, !4, !DIExpression(), !5)"""
    module = describe(body=body)
    [declared], [indirect] = module.all("DebugDeclare"), module.all("DebugValue")
    assert declared[1].op == "OpVariable"
    assert (indirect[1].op, operations(indirect)) == ("OpPtrAccessChain", [(0,), (9, 0, 32)])


def test_global_variables_that_are_gone_or_in_pieces():
    expressions = ["DW_OP_constu, 42, DW_OP_stack_value", "", "DW_OP_LLVM_fragment, 0, 8"]
    nodes = [
        f'!{20 + n} = distinct !DIGlobalVariable(name: "g{n}", scope: !0, type: !6, isDefinition: true)\n'
        f"!{30 + n} = !DIGlobalVariableExpression(var: !{20 + n}, expr: !DIExpression({expression}))"
        for n, expression in enumerate(expressions)
    ]
    module = describe(
        symbols="@piece = addrspace(1) global i8 0, !dbg !32",
        unit=", globals: !{!30, !31, !32}",
        nodes="\n".join([DEFAULTS["nodes"], *nodes]),
    )
    folded, gone, split = (entry[7] for entry in module.all("DebugGlobalVariable"))
    assert (folded, gone.op, split.op) == (42, "DebugInfoNone", "DebugInfoNone")


def test_a_kernel_that_is_called_is_defined_once():
    caller = "define spir_kernel void @caller(ptr addrspace(1) %p) {\n call void @k(ptr addrspace(1) %p, i32 1)"
    assert len(describe(symbols=caller + "\n ret void\n}").all("DebugFunctionDefinition")) == 1


@pytest.mark.parametrize(
    ("sound", "broken"), [("!llvm.dbg.cu = !{!0}", ""), ("type: !10", "type: !2")], ids=["no-unit", "no-type"]
)
def test_what_the_verifier_refuses_is_dropped_whole(sound, broken):
    result = compile_ir(FRAME.format(**DEFAULTS).replace(sound, broken), FULL)
    assert [warning.code for warning in result.warnings] == ["debug-info"]
    assert not {"OpLine", "DebugValue", "OpExtension"} & {entry.op for entry in Described(result.binary).entries}
