"""Decorations and execution modes with any operands and on anything, and handles of any type in any place."""

from __future__ import annotations

import random

from spirvgen.ir.types import FLOAT, I8, I32, I64, VOID, Type, target_type
from spirvgen.spirv import grammar
from tools.fuzzers.friendly.calls import near
from tools.fuzzers.friendly.kernels import FAMILIES, NUMBERS, Kernel, Operand, any_type

# Each is an instruction, with `$` for a value of the type that is before it, and then the type of the result.
_INSTRUCTIONS = (
    *("add i32 $, 3|i32", "udiv i32 $, 3|i32", "fmul contract float $, 3.0|float", "fneg <4 x half> $|<4 x half>"),
    *(
        "fptrunc double $ to float|float",
        "fptrunc float $ to bfloat|bfloat",
        "fptosi <8 x float> $ to <8 x i8>|<8 x i8>",
    ),
    *("fptoui <5 x float> $ to <5 x i16>|<5 x i16>", "fptoui float $ to i33|i33", "sitofp i64 $ to half|half"),
    *("trunc i64 $ to i8|i8", "sext i1 $ to i8|i8", "fcmp olt float $, 1.0|i1", "frem float $, 3.0|float"),
    *("alloca i32|ptr", "getelementptr i32, ptr addrspace(1) %io, i32 $|ptr addrspace(1)", "add i128 $, 3|i128"),
    *("atomicrmw add ptr addrspace(1) %io, i32 $ monotonic|i32", "load float, ptr addrspace(1) %io|float"),
    *("addrspacecast ptr addrspace(1) %io to ptr addrspace(4)|ptr addrspace(4)", "store i32 $, ptr addrspace(1) %io|"),
)
_CALLS = (("_Z13get_global_idj", I64, I32), ("_Z4sqrtf", FLOAT, FLOAT), ("__spirv_ConvertFToS_sat_rtz", I8, FLOAT))
_HANDLE_USES = (
    "",
    "%s = alloca {t}\n  store {t} {v}, ptr %s\n  %l = load {t}, ptr %s",
    "%s = alloca {{ i32, [2 x {t}] }}\n  %m = getelementptr i8, ptr %s, i32 8\n  store {t} {v}, ptr %m",
    "store {t} {v}, ptr addrspace(1) %io",
    "%l = load {t}, ptr addrspace(1) %io",
    "%c = load i1, ptr addrspace(1) %io\n  %s = select i1 %c, {t} {v}, {t} undef",
    "%c = load i1, ptr addrspace(1) %io\n  br label %a\na:\n  br i1 %c, label %b, label %j\nb:\n  br label %j\nj:\n"
    "  %p = phi {t} [{v}, %a], [undef, %b]",
    "%r = call {t} @pass({t} {v})",
    "store {t} {v}, ptr addrspace({space}) @kept",
    "%f = freeze {t} {v}",
)


def _operands(chance: random.Random, entry: grammar.Entry) -> list[str]:
    def operand(kind: grammar.Kind) -> str:
        if kind.name == "LiteralString":
            return chance.choice(('!"k"', '!"g"', '!"other"'))
        if kind.category.endswith("Enum"):
            return f"i32 {chance.choice(grammar.entries(kind.name)).number}"
        return f"i32 {chance.choice((0, 1, 3, 4, 16, 32, 64))}"

    operands = [operand(grammar.kind(text)) for text in entry.operands]
    if entry.name == "FPFastMathDefault":
        operands = ["float poison", f"i32 {chance.choice((0, 3, 16, 0x40000, 0x70000))}"]
    if chance.random() < 0.25:
        odd = (f"i32 {chance.choice(NUMBERS)}", '!"x"', "i64 4294967296", "float 1.0", "i32 undef", "!{}", "null")
        at = chance.randint(0, len(operands))
        operands[at : at + chance.randrange(2)] = [chance.choice(odd)] * chance.choice((0, 1, 1))
    return operands


def _some(chance: random.Random, entry: grammar.Entry) -> list[list[str]]:
    """It may come twice, or with a neighbour, since some rule each other out."""
    entries = grammar.entries(entry.table)
    neighbour = entries[(entries.index(entry) + chance.choice((-1, 1))) % len(entries)]
    chosen = [entry, *chance.choice(([], [], [], [entry], [neighbour]))]
    return [[f"i32 {one.number}", *_operands(chance, one)] for one in chosen]


def _node(items: list[str]) -> str:
    return f"!{{{', '.join(items)}}}"


def decoration(chance: random.Random, entry: grammar.Entry) -> str:
    kernel, asked = Kernel(), _some(chance, entry)
    listed = _node(list(map(_node, asked)))
    attached, place = f" !spirv.Decorations {listed}", chance.randrange(9)
    if place == 0:
        space, body = chance.randrange(4), chance.choice(("global i32 1", "constant i32 1", "global i32 undef"))
        kernel.around.append(f"@g = {chance.choice(('', 'internal'))} addrspace({space}) {body},{attached}")
        kernel.keep(I32, kernel.define(f"load i32, ptr addrspace({space}) @g"))
    elif place == 1:
        kernel.value(Operand(chance.choice((*FAMILIES[3], FAMILIES[6][0]))))
        kernel.parameters += chance.choice((["i32 %n"], ["i1 %n"], ["ptr byval(i64) %n"]))
        kernel.attachments = chance.choice((attached, f" !spirv.ParameterDecorations {_node([listed] * 3)}"))
    elif place == 2:
        type = any_type(chance)
        on = chance.choice((attached, f" !spirv.ParameterDecorations {_node([listed])}"))
        defined = f"define {chance.choice(('', 'internal'))} {type} @g({type} %x){on} {{\n  ret {type} %x\n}}"
        kernel.around.append(chance.choice((defined, defined, f"declare{on} {type} @g({type})")))
        kernel.keep(type, kernel.define(f"call {type} @g({type} {kernel.value(Operand(type))})"))
    elif place == 3:
        _annotate(chance, kernel, asked)
    elif place == 4:
        name, result, parameter = chance.choice(_CALLS)
        if chance.random() < 0.5:  # the two may share what they read
            kernel.keep(result, kernel.call(name, result, [Operand(parameter, 0)]))
            kernel.around.clear()
        kernel.keep(result, kernel.call(name, result, [Operand(parameter, 0)], f",{attached}"))
    else:
        text, _, made = chance.choice(_INSTRUCTIONS).partition("|")
        if "$" in text:
            before = text.partition(" $")[0]
            source = before[before.rfind("<") :] if before.endswith(">") else before.split()[-1]
            text = text.replace("$", kernel.define(f"load {source}, ptr addrspace(1) %io"))
        kernel.lines.append(f"{'%d = ' * bool(made)}{text},{attached}")
        use = f"store i8 1, {made} %d" if made.startswith("ptr") else f"store {made} %d, ptr addrspace(1) %io"
        kernel.lines += [use] * bool(made)
    return str(kernel)


def _annotate(chance: random.Random, kernel: Kernel, asked: list[list[str]]) -> None:
    words = [[item.split()[-1].strip('!"{}') for item in one] for one in asked]
    text = "".join(f"{{{number}:{','.join(rest)}}}" if rest else f"{{{number}}}" for number, *rest in words)
    kernel.around.append(f'@why = private addrspace(1) constant [{len(text) + 1} x i8] c"{text}\\00"')
    pointer = chance.choice(FAMILIES[3][:6])
    result, name = chance.choice(((pointer, "ptr"), (VOID, "var")))
    name = f"llvm.{name}.annotation.p{getattr(pointer, 'space', 0)}.p1"
    texts = FAMILIES[3][1]
    operands = [
        Operand(pointer),
        Operand(texts, "@why"),
        Operand(texts, "null"),
        Operand(I32, 1),
        Operand(texts, "null"),
    ]
    kernel.keep(result, kernel.call(name, result, operands))


def execution_mode(chance: random.Random, entry: grammar.Entry) -> str:
    kernel, asked = Kernel(), _some(chance, entry)
    kernel.attachments = " !reqd_work_group_size !{i32 4, i32 4, i32 4}" * (chance.random() < 0.3)
    type = chance.choice(FAMILIES[0][-4:])
    kernel.keep(type, kernel.define(f"fadd {chance.choice(('', 'fast'))} {type} {kernel.value(Operand(type))}, 1.0"))
    kernel.around += [f"!{index} = {_node(['ptr @k', *one])}" for index, one in enumerate(asked)]
    kernel.around.append(f"!spirv.ExecutionMode = {_node([f'!{index}' for index in range(len(asked))])}")
    return str(kernel)


def handle(chance: random.Random, entry: grammar.Entry) -> str:
    name = f"spirv.{entry.name.removeprefix('OpType')}"
    known = [type for family in FAMILIES[5:] for type in family if f'"{name}"' in type.text]
    type: Type = chance.choice(known or [target_type(name)])
    if chance.random() < (0.4 if known else 0.8):
        numbers = chance.choices(NUMBERS[:12], k=chance.randrange(3))
        type = chance.choice([near(chance, type)] * 3 + [target_type(name, [I32] * chance.randrange(2), numbers)])
    kernel, space, use = Kernel(), chance.randrange(4), chance.choice(_HANDLE_USES)
    value = kernel.value(Operand(type, chance.choice((None, None, None, "undef", "zeroinitializer"))))
    if "CooperativeMatrix" in name and chance.random() < 0.3:
        kernel.parameters.append(f"{type} %passed")
    kernel.lines.append(use.format(t=type, v=value, space=space))
    kernel.around += [f"define {type} @pass({type} %x) {{\n  ret {type} %x\n}}"] * ("@pass" in use)
    kernel.around += [f"@kept = internal addrspace({space}) global {type} undef"] * ("@kept" in use)
    return str(kernel)
