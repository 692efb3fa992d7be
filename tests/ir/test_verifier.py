"""Each invariant, broken on its own. The reader takes these texts, since LLVM's verifier doesn't see them."""

import pytest

from spirvgen.frontend.llvm.reader import read_module
from spirvgen.ir.types import I32, I64, vector_type
from spirvgen.ir.values import Composite, Instruction, Variable
from spirvgen.ir.verifier import InvalidIR, module_globals, verify_function

DIAMOND = """
entry: %a = add i32 %n, 1; br i1 %c, label %arm, label %join
arm: %b = load i32, ptr @g, align 4; br label %join
join: %x = phi i32 [ %a, %entry ], [ %b, %arm ]; ret i32 %x
"""


def read(body):
    """A block is one line, with `;` between its instructions."""
    lines = body.strip().replace(": ", ":\n  ").replace("; ", "\n  ")
    parameters = "i32 %n, i1 %c, float %f, ptr %p, <2 x i32> %v, { i32, float } %s"
    return read_module(f"@g = global i32 0\ndefine i32 @f({parameters}) {{\n{lines}\n}}\n")


def verify(module):
    verify_function(module.functions[0], module_globals(module))


@pytest.mark.parametrize(
    ("sound", "broken", "complaint"),
    [
        ("; ret i32 %x", "", "has no terminator"),
        ("ret i32 %x", "ret i32 %x; ret i32 %x", "in the middle of a block"),
        ("join: ", "join: %y = add i32 1, 1; ", "a phi follows another instruction"),
        ("ret i32 %x", "br label %entry", "the entry block has a parent"),
        ("ret i32 %x", "ret i32 %x\ndead: ret i32 0", "not just the reachable ones"),
        (", [ %b, %arm ]", "", "not the block's parents"),
        ("[ %b, %arm ]", "[ %b, %arm ], [ 0, %join ]", "not the block's parents"),
        ("ret i32 %x", "ret i32 %b", "not dominated"),
        ("[ %a, %entry ]", "[ %b, %entry ]", "not dominated"),
        ("add i32 %n", "add i32 %a", "not dominated"),
    ],
)
def test_a_broken_shape(sound, broken, complaint):
    verify(read(DIAMOND))
    with pytest.raises(InvalidIR, match=complaint):
        verify(read(DIAMOND.replace(sound, broken)))


def test_a_block_before_its_dominator():
    with pytest.raises(InvalidIR, match="before its dominator"):
        verify(read("entry: br label %second\nthird: ret i32 0\nsecond: br label %third"))


def test_an_operand_that_stands_nowhere():
    module = read(DIAMOND)
    first = module.functions[0].blocks[0].instructions[0]
    first.operands[0] = first.copy(first.type, [])
    with pytest.raises(InvalidIR, match="not dominated"):
        verify(module)


def test_an_instruction_that_stands_twice():
    module = read(DIAMOND)
    entry = module.functions[0].blocks[0]
    entry.instructions.insert(0, entry.instructions[0])
    with pytest.raises(InvalidIR, match="stands twice"):
        verify(module)


def test_a_global_of_another_module():
    module = read(DIAMOND)
    module.variables = [Variable("g", I32, 0)]
    with pytest.raises(InvalidIR, match="not in the module"):
        verify(module)


def test_a_constant_that_holds_an_instruction():
    module = read("entry: %a = add i32 %n, 1; %b = add <2 x i32> %v, %v; ret i32 0")
    a, b, _ = module.functions[0].instructions()
    b.operands[1] = Composite(vector_type(I32, 2), [a, a])
    with pytest.raises(InvalidIR, match="holds an instruction"):
        verify(module)


def test_a_debug_record_is_no_use():
    module = read(DIAMOND.replace("entry: ", "entry: #dbg_value(i32 %b, !1, !DIExpression(), !2); "))
    assert module.functions[0].instructions()[0].operands
    verify(module)


# The reader gives a named value its own type, whichever is written before it.
@pytest.mark.parametrize(
    "instruction",
    [
        "%r = add i32 %n, %c",
        "%r = add float %f, %f",
        "%r = fadd i32 %n, %n",
        "%r = icmp eq i32 %n, %c",
        "%r = zext i32 %n to i32",
        "%r = sext i32 %n to <2 x i64>",
        "%r = trunc i32 %n to i64",
        "%r = fpext float %f to half",
        "%r = fptrunc float %f to double",
        "%r = fptosi i32 %n to i32",
        "%r = uitofp float %f to float",
        "%r = ptrtoint i32 %n to i64",
        "%r = inttoptr ptr %p to ptr",
        "%r = addrspacecast i32 %n to ptr",
        "%r = bitcast i32 %n to i64",
        "%r = select i32 %n, i32 %n, i32 %n",
        "%r = select i1 %c, i32 %n, float %f",
        "%r = load i32, i32 %n, align 4",
        "store ptr %p, i32 %n, align 4",
        "%r = getelementptr i8, ptr %p, float %f",
        "%r = insertelement <2 x i32> %v, float %f, i32 0",
        "%r = shufflevector <2 x i32> %v, <4 x i32> poison, <2 x i32> zeroinitializer",
        "%r = insertvalue { i32, float } %s, i32 %n, 1",
        "br i32 %n, label %on, label %on\non: %r = add i32 1, 1",
        "switch float %f, label %on [ ]\non: %r = add i32 1, 1",
        "br i1 %c, label %out, label %on\nout: ret float %f\non: %r = add i32 1, 1",
    ],
)
def test_types_that_do_not_fit(instruction):
    with pytest.raises(InvalidIR, match="types don't fit"):
        verify(read(f"entry: {instruction}; ret i32 0"))


@pytest.mark.parametrize(
    ("op", "arguments", "detail"),
    [("extractelement", [4, 0], None), ("extractvalue", [5], (0,)), ("freeze", [0], None)],
)
def test_a_result_of_the_wrong_type(op, arguments, detail):
    module = read("entry: ret i32 0")
    [function] = module.functions
    instruction = Instruction(op, I32, [function.arguments[index] for index in arguments], detail)
    function.blocks[0].instructions.insert(0, instruction)
    verify(module)
    instruction.type = I64
    with pytest.raises(InvalidIR, match="types don't fit"):
        verify(module)
