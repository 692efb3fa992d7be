"""The table of operations. An instruction holds its operation's name, and this is the one place that reads names.

LLVM's opcodes and our own have plain names. A builtin's has its family in front: `llvm.ctpop`, `ocl.exp`, `spirv.Dot`.
A trait is the set of the operations that have it, so a pass asks `instruction.op in PURE`.
"""

from __future__ import annotations

import re
from typing import Any, Final, NamedTuple

from spirvgen.ir.metadata import Reference
from spirvgen.ir.types import Type
from spirvgen.spirv import grammar
from spirvgen.tablegen_data.selected_opcodes import INSTRUCTION_SETS

Trait = set[str]

CORE: Final = Trait()  # no builtin
PURE: Final = Trait()  # it has no effect, and so may go if nothing uses it
TERMINATORS: Final = Trait()
LANEWISE: Final = Trait()  # it treats each lane of a vector alone; `expand` adds the intrinsics that its rules do
CONVERGENT: Final = Trait()  # it matters which work-items run it together
SIMT: Final = Trait()  # it has CUDA's meaning, or HIP's, until the stage of that name
MEETINGS: Final = Trait()  # of those, it waits for other threads
OF_MASK: Final = Trait()  # for the lanes of its mask that have not exited, wherever they are
IN_STEP: Final = Trait()  # for the lanes that structured control flow brings to it together
OF_BLOCK: Final = Trait()  # for all threads that have not exited
SHUFFLES: Final = Trait()
ORDERS_MEMORY: Final = Trait()  # among those that meet
DERIVES_POINTER: Final = Trait()  # its result points into what its first operand does
PASSES_POINTER: Final = Trait()  # or into what any of its operands does
INTEGER_BINARY: Final = Trait()
FLOAT_BINARY: Final = Trait()
CASTS: Final = Trait()
NUMERIC_CASTS: Final = Trait()
EXCEPTION_HANDLING: Final = Trait()
DEBUG_RECORDS: Final = Trait()
TRAPS: Final = Trait()
LIFETIME_MARKS: Final = Trait()
COPIES: Final = Trait()  # of memory
TEXTURES: Final = Trait()
MATRIX: Final = Trait()
WMMA: Final = Trait()
SPIRV: Final = Trait()  # an instruction of the grammar, on the operands that it has there
SPIRV_ATOMICS: Final = Trait()
SPIRV_ACCESSES: Final = Trait()  # it reads or writes through its first operand
SPIRV_LOADS: Final = Trait()  # and only reads


class Atomic(NamedTuple):
    ordering: str
    scope: str = ""
    operation: str = ""  # of an atomicrmw
    failure: str = ""  # the ordering of a cmpxchg that fails


class Lanes(NamedTuple):
    width: int  # of the warp
    combine: str = ""  # the operation of a reduction


class Texels(NamedTuple):
    geometry: str  # as PTX names it: "2d", "a2d", "cube"
    channel: str  # its type: "f32", "s32" or "u32", and for a surface "u8" or "u16" too
    options: tuple[str, ...] = ()  # what the operands after the coordinates are, or what is asked for


class DebugRecord(NamedTuple):
    variable: Reference
    expression: list[str]
    location: Reference
    type: Type | None  # that the described value had in the input


# A name and its argument: a type for `byval`, a number for `align`, the text for most, "" where it has none.
Attributes = dict[str, Any]
Payload = (
    Type | str | tuple[int, ...] | Atomic | Lanes | Texels | DebugRecord | list[Attributes] | dict[int, Type] | None
)
_NONE: Final = (type(None),)
_TYPE: Final = (Type,)  # that is allocated or indexed
_PREDICATE: Final = (str,)
_LITERALS: Final = (tuple,)  # indices, a shuffle's lanes with -1 for undefined, a switch's cases, or words of SPIR-V
_ATOMIC: Final = (Atomic,)
_LANES: Final = (Lanes,)
_ATTRIBUTES: Final = (list, *_NONE)  # of each argument
_POINTEES: Final = (dict, *_NONE)  # by the index of a pointer among the operands


class Op(NamedTuple):
    family: str  # "" for one of `CORE`
    name: str  # within the family
    payload: tuple[type, ...]  # the classes that it may have


class _Table(dict[str, Op]):
    def __missing__(self, op: str) -> Op:
        """LLVM's intrinsics are an open set. One with no row has no traits, and `expand` has a rule or refuses it."""
        family, _, name = op.partition(".")
        if family != "llvm":
            raise KeyError(op)
        return Op(family, name, _ATTRIBUTES)


OPS: Final = _Table()


def _rows(family: str, names: str, payload: tuple[type, ...], *traits: Trait) -> None:
    for name in names.split():
        op = f"{family}.{name}" if family else name
        assert op not in OPS, f"{op} has two rows"
        OPS[op] = Op(family, name, payload)
        for trait in traits if family else (CORE, *traits):
            trait.add(op)


_rows("", "add sub mul udiv sdiv urem srem shl lshr ashr and or xor", _NONE, PURE, LANEWISE, INTEGER_BINARY)
_rows("", "fadd fsub fmul fdiv frem", _NONE, PURE, LANEWISE, FLOAT_BINARY)
_rows("", "fneg", _NONE, PURE, LANEWISE)
_rows("", "icmp fcmp", _PREDICATE, PURE, LANEWISE)
_rows("", "trunc zext sext fptrunc fpext fptoui fptosi uitofp sitofp", _NONE, PURE, LANEWISE, CASTS, NUMERIC_CASTS)
_rows("", "ptrtoint inttoptr", _NONE, PURE, LANEWISE, CASTS)
_rows("", "addrspacecast", _NONE, PURE, LANEWISE, CASTS, DERIVES_POINTER, PASSES_POINTER)
_rows("", "bitcast", _NONE, PURE, CASTS, DERIVES_POINTER, PASSES_POINTER)
_rows("", "getelementptr", _TYPE, PURE, LANEWISE, DERIVES_POINTER, PASSES_POINTER)
_rows("", "select", _NONE, PURE, LANEWISE, PASSES_POINTER)
_rows("", "phi freeze", _NONE, PURE, PASSES_POINTER)  # a phi has a block for each operand
_rows("", "extractelement insertelement", _NONE, PURE)
_rows("", "extractvalue insertvalue shufflevector", _LITERALS, PURE)
_rows("", "alloca", _TYPE, PURE)
_rows("", "load store", (*_ATOMIC, *_NONE))
_rows("", "fence atomicrmw cmpxchg", _ATOMIC)
_rows("", "call", _ATTRIBUTES)  # the callee is its first operand
_rows("", "va_arg", _NONE)
_rows("", "ret br unreachable indirectbr", _NONE, TERMINATORS)  # their blocks are their targets
_rows("", "switch", _LITERALS, TERMINATORS)  # the default first
_rows("", "callbr", _ATTRIBUTES, TERMINATORS)
_rows("", "invoke resume catchswitch catchret cleanupret", _ATTRIBUTES, TERMINATORS, EXCEPTION_HANDLING)
_rows("", "landingpad catchpad cleanuppad", _NONE, EXCEPTION_HANDLING)
_rows("dbg", "declare value assign label declare_value", (DebugRecord, *_NONE), DEBUG_RECORDS)
# Ours
_rows("", "compose", _NONE, PURE)  # a vector or an aggregate, from its members
_rows("", "dynamic_shared_size", _NONE, PURE)
_rows("", "loop", _LITERALS)  # a loop's controls; its blocks are the merge block and the continue target, if any
_rows("", "selection", _NONE)  # its block is the merge block of the branch that follows
_rows("", "words", _LITERALS)  # SPIR-V that is selected as it is
_rows("ieee", "fdiv sqrt", _NONE)  # correctly rounded
_rows("directed", "fadd fmul fma fdiv sqrt", (str,))  # the same in another mode: RTZ, RTP or RTN
# CUDA's execution model. A warp's meeting takes a mask, a word and, for a shuffle, the lane to read.
_rows("warp", "lane index", _LANES, SIMT, PURE)
_rows("warp", "shuffle", _LANES, SIMT, MEETINGS, OF_MASK, SHUFFLES)  # `simt/bulk.py` describes its form on vectors
_rows("warp", "ballot match reduce", _LANES, SIMT, MEETINGS, OF_MASK)
_rows("warp", "sync", _LANES, SIMT, MEETINGS, OF_MASK, ORDERS_MEMORY)
_rows("warp", "active", _LANES, SIMT, MEETINGS)  # a ballot among any lanes that are there
_rows("wave", "shuffle", _LANES, SIMT, MEETINGS, IN_STEP, CONVERGENT, SHUFFLES)
_rows("wave", "ballot reduce", _LANES, SIMT, MEETINGS, IN_STEP, CONVERGENT)
_rows("wave", "sync", _LANES, SIMT, MEETINGS, IN_STEP, CONVERGENT, ORDERS_MEMORY)
_rows("block", "sync sum", _NONE, SIMT, MEETINGS, OF_BLOCK, ORDERS_MEMORY)  # a `sync` may have its barrier's number
_rows("block", "arrive wait", _NONE, SIMT, MEETINGS)  # at a barrier, by its number and its count of threads
_rows("block", "pause", _NONE, SIMT, MEETINGS)  # to let other threads run
_rows("block", "exit", _NONE, SIMT)
# NVVM's intrinsics on fragments, where they may become cooperative matrices. The payload is the PTX instruction.
_rows("wmma", "load mma", (str,), WMMA, PURE)
_rows("wmma", "store", (str,), WMMA)
# CUDA's texture and surface objects, until `simplify` binds them. The operands are the object, then any layer.
_rows("texture", "sample gather query", (Texels,), TEXTURES, PURE)
_rows("texture", "load store", (Texels,), TEXTURES)
# The intrinsics that more than `expand` looks at
_rows("llvm", "trap ubsantrap", _ATTRIBUTES, TRAPS)
_rows("llvm", "lifetime.start lifetime.end", _ATTRIBUTES, LIFETIME_MARKS)
_rows("llvm", "memcpy memcpy.inline memmove", _ATTRIBUTES, COPIES)
_rows(
    "llvm", "matrix.multiply matrix.transpose matrix.column.major.load matrix.column.major.store", _ATTRIBUTES, MATRIX
)

# The grammar gives the other rows, and these patterns their traits.
_ACROSS_LANES: Final = "cross|distance|length|normalize|shuffle|load|store|printf|prefetch|fract|frexp|modf|sincos"
_TRAITS_BY_PATTERN: Final[list[tuple[str, Trait]]] = [
    (r"spirv\.", SPIRV),
    (r"spirv\.(?:ControlBarrier|Group|Subgroup|CooperativeMatrix)", CONVERGENT),
    (r"spirv\.Atomic", SPIRV_ATOMICS),
    (r"spirv\.(?:Atomic|CooperativeMatrix(?:Load|Store))", SPIRV_ACCESSES),
    (r"spirv\.(?:Atomic|CooperativeMatrix)Load", SPIRV_LOADS),
    (rf"ocl\.(?!.*(?:{_ACROSS_LANES}|remquo|_r$)|select)", LANEWISE),
]
_rows("spirv", " ".join(name.removeprefix("Op") for name in grammar.names("Op")), _POINTEES)
for _family, _table in INSTRUCTION_SETS.items():
    _rows(_family, " ".join(grammar.names(_table)), _POINTEES)
_ALL: Final = "\n".join(OPS)
for _pattern, _trait in _TRAITS_BY_PATTERN:
    _trait.update(re.findall(f"^{_pattern}.*", _ALL, re.MULTILINE))
