"""Warp-wide matrix instructions: `mma`, `wmma`, and those that move their fragments."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial, reduce
from itertools import product
from operator import or_
from typing import Final, NamedTuple

from spirvgen.dialects.call import Call
from spirvgen.dialects.cuda_hip import warps
from spirvgen.dialects.cuda_hip.formulas import Row, ocl
from spirvgen.dialects.cuda_hip.fragments import (
    FORMATS,
    Fragment,
    Layout,
    axis,
    exchange,
    from_lane,
    multiply,
    multiply_add,
    number,
    packed,
    places,
    view,
)
from spirvgen.dialects.cuda_hip.words import fields
from spirvgen.dialects.ptx.instructions.floats.modifiers import MODES, ROUNDING
from spirvgen.dialects.ptx.intrinsics import lower_as
from spirvgen.dialects.ptx.rows import TYPES, Modifiers, PtxRow, ptx
from spirvgen.dialects.ptx.use import Use
from spirvgen.ir.ops import WMMA
from spirvgen.ir.terms import Term
from spirvgen.ir.types import I32, I64, int_type
from spirvgen.ir.values import Value


class _Family(NamedTuple):
    factors: str  # the types of A and B
    sums: str  # of C and D
    shapes: str  # of `mma`
    wmma_shapes: str
    slots: str = ""


_WIDE: Final = "m16n16k16|m8n32k16|m32n8k16"
_FAMILIES: Final = (
    _Family("f16", "f16|f32", "m8n8k4|m16n8k8|m16n8k16", _WIDE),
    _Family("bf16", "f32", "m16n8k8|m16n8k16", _WIDE),
    _Family("tf32", "f32", "m16n8k4|m16n8k8", "m16n16k8"),
    _Family("e4m3|e5m2", "f16|f32", "m16n8k16|m16n8k32", ""),
    _Family("f64", "f64", "m8n8k4|m16n8k4|m16n8k8|m16n8k16", "m8n8k4", f"{ROUNDING}?"),
    _Family("s8|u8", "s32", "m8n8k16|m16n8k16|m16n8k32", _WIDE, "satfinite?"),
    _Family("s4|u4", "s32", "m8n8k32|m16n8k32|m16n8k64", "m8n8k32", "satfinite?"),
    _Family("b1", "s32", "m8n8k128|m16n8k128|m16n8k256", "m8n8k128", "op=xor|and popc"),
)
_FORMATS: Final = FORMATS | {"b1": FORMATS["u32"]}  # a whole word of bits is one element
_BELOW_A_BYTE: Final = ("s4", "u4", "b1")
_SPACE: Final = "space=global|shared|shared::cta?"
_AXES: Final = {"a": "mk", "b": "kn", "c": "mn", "d": "mn"}
# Volta's `m8n8k4` is four products. Its layouts go by the matrix, and by its order or its type.
_VOLTA: Final = {
    "a row": ("k0 k1", "m0 m1 b0 b1 m2"),
    "a col": ("m0 m1", "k0 k1 b0 b1 m2"),
    "b row": ("n0 n1", "k0 k1 b0 b1 n2"),
    "b col": ("k0 k1", "n0 n1 b0 b1 n2"),
    **{f"{matrix} f16": ("n0 n1 n2", "m0 m1 b0 b1 m2") for matrix in "cd"},
    **{f"{matrix} f32": ("n0 m1 n2", "m0 n1 b0 b1 m2") for matrix in "cd"},
}


def type_of(modifiers: Modifiers, matrix: str) -> str:
    return modifiers.get(matrix) or modifiers.get("t", "f16")


def sizes_of(modifiers: Modifiers, matrix: str) -> dict[str, int]:
    m, n, k = map(int, modifiers["shape"][1:].replace("n", "k").split("k"))
    return {"m": m, "n": n, "k": k // 32 if type_of(modifiers, matrix) == "b1" else k}


def _layout(modifiers: Modifiers, matrix: str) -> Layout:
    """PTX leaves those of `wmma` open. They are as on Ampere, where a fragment is several of those of `mma`."""
    type = type_of(modifiers, matrix)
    if modifiers["shape"] == "m8n8k4" and type != "f64":
        key = f"{matrix} {modifiers.get(f'{matrix}_order', type)}"
        return Layout(*(tuple(bits.split()) for bits in _VOLTA[key]))
    m, n, k = (axis(*one) for one in sizes_of(modifiers, matrix).items())
    if matrix in "cd":
        return Layout(n[:1] + m[3:4] + n[3:] + m[4:], n[1:3] + m[:3])
    held = len(axis("k", max(32 // _FORMATS[type].bits, 1)))
    if matrix == "a":
        return Layout(k[:held] + m[3:4] + k[held + 2 :] + m[4:], k[held : held + 2] + m[:3])
    return Layout(k[:held] + k[held + 2 :] + n[3:], k[held : held + 2] + n[:3])


def _operand(modifiers: Modifiers, matrix: str) -> str:
    """A factor of `wmma` in f16 has eight registers, whatever it needs."""
    type = type_of(modifiers, matrix)
    is_padded = type == "f16" and matrix in "ab" and modifiers["shape"] in _WIDE.split("|")
    count = 8 if is_padded else (min(_FORMATS[type].bits, 32) << len(_layout(modifiers, matrix).elements)) // 32
    return f"{type if type in ('f32', 'f64') else 'b32'}*{count}"


def _product_operands(modifiers: Modifiers) -> str:
    return "{} = {}, {}, {}".format(*(_operand(modifiers, matrix) for matrix in "dabc"))


def _product(use: Use, *operands: list[Term]) -> list[Term]:
    def step(a: Term, b: Term, total: Term) -> Term:
        if use["op"]:
            return ocl("popcount", a.apply(use["op"], b)) + total
        if use["r"] not in ("", "rn"):
            values = a.value, b.value, total.value
            return use.term(use.builder.op("directed.fma", a.type, *values, payload=MODES[use["r"]]))
        return multiply_add(a, b, total)

    modifiers, type = use.modifiers, TYPES[use["d"]]
    a, b, c = (
        Fragment(_layout(modifiers, matrix), _FORMATS[type_of(modifiers, matrix)], registers)
        for matrix, registers in zip("abc", operands, strict=True)
    )
    sums = multiply(use, a, b, c, _layout(modifiers, "d"), bool(use["satfinite"]) and type is I32, step)
    if use["satfinite"] and type is not I32:
        largest = 65504.0 if type.bits == 16 else 3.4028234663852886e38
        sums = [
            one.unless(one > largest, largest).unless(one < -largest, -largest).unless(one.is_nan, 0) for one in sums
        ]
    return packed(sums, type)


def _is_in_order(modifiers: Modifiers) -> bool:
    """Most forms take A by rows and B by columns."""
    is_free = modifiers["a"] not in _BELOW_A_BYTE if "mma" in modifiers else _is_volta(modifiers)
    return is_free or (modifiers["a_order"], modifiers["b_order"]) == ("row", "col")


def _is_volta(modifiers: Modifiers) -> bool:
    return (modifiers["shape"], modifiers["a"]) == ("m8n8k4", "f16")


def _pieces(use: Use, pointer: Term, stride: Term | None) -> tuple[int, list[list[Value]]]:
    """The bits in each piece of a `wmma` fragment in memory, and for each register the addresses of its pieces."""
    matrix, bits = use["matrix"], _FORMATS[use["t"]].bits
    layout, sizes, own = _layout(use.modifiers, matrix), sizes_of(use.modifiers, matrix), warps.lane(use)
    outer, inner = (axis(letter, sizes[letter]) for letter in _AXES[matrix][:: 1 if use["order"] == "row" else -1])
    stride = stride.shifted_down(5 * (use["t"] == "b1")) if stride else own.like(1 << len(inner))
    count = max(32 // bits, 1)  # of elements in a register
    size = max(bits, 32) if layout.elements[:1] == inner[:1] else bits

    def in_bytes(elements: Term) -> Term:
        return (elements * (bits // 8) if bits >= 8 else elements.shifted_down(1)).resized(I64, signed=False)

    pitch = in_bytes(stride)
    first = from_lane(own, layout.lanes, outer).resized(I64) * pitch + in_bytes(from_lane(own, layout.lanes, inner))
    start = use.builder.advance(pointer.value, first.value)
    offsets = [
        pitch * number(outer, place) + number(inner, place) * bits // 8
        for place in places(layout.elements)[:: size // bits]
    ]
    addresses, step = [use.builder.advance(start, one.value) for one in offsets], count * bits // size
    return size, [addresses[at : at + step] for at in range(0, len(addresses), step)]


def _load_words(use: Use, size: int, registers: Sequence[Sequence[Value]]) -> list[Term]:
    def register(addresses: Sequence[Value]) -> Term:
        pieces = [use.term(use.builder.load(int_type(size), one, size // 8)) for one in addresses]
        return reduce(or_, [one.resized(int_type(max(size, 32)), False) << at * size for at, one in enumerate(pieces)])

    return list(map(register, registers))


def _store_words(use: Use, size: int, registers: Sequence[Sequence[Value]], words: Sequence[Term]) -> None:
    for addresses, word in zip(registers, words, strict=True):
        pieces = [one.resized(int_type(size)) for one in fields(word, size)] if size < 32 else [word]
        for address, piece in zip(addresses, pieces, strict=True):
            use.builder.store(piece.value, address, size // 8)


def _load_fragment(use: Use, pointer: Term, stride: Term | None) -> list[Term]:
    warps.sync(use)
    registers = _load_words(use, *_pieces(use, pointer, stride))
    return registers * (int(_operand(use.modifiers, use["matrix"]).partition("*")[2]) // len(registers))


def _store_fragment(use: Use, pointer: Term, registers: list[Term], stride: Term | None) -> None:
    """Programs count on seeing the other lanes' stores at once, as they do on the hardware."""
    warps.sync(use)
    _store_words(use, *_pieces(use, pointer, stride), registers)
    warps.sync(use)


def _is_stored_so(modifiers: Modifiers) -> bool:
    is_packed = modifiers["t"] in _BELOW_A_BYTE
    return not is_packed or (modifiers["matrix"], modifiers["order"]) in (("a", "row"), ("b", "col"))


def _rows_of_tiles(use: Use, pointer: Term) -> tuple[int, list[list[Value]]]:
    """Like `_pieces`, for tiles of 8 by 8 whose rows each start where one lane points.

    A lane steps from its own pointer to the other's, so that it stays known which memory that is in.
    """
    own, count = warps.lane(use), int(use["count"][1:])
    group, pair, address = own.shifted_down(2), own & 3, pointer.cast("ptrtoint", I32)
    rows, column = ([pair * 2, pair * 2 + 1], group * 2) if use["trans"] else ([group], pair * 4)
    starts = exchange(use, 32, [address], [row + 8 * tile for tile in range(count) for row in rows])
    back = column - address
    addresses = [use.builder.advance(pointer.value, (start + back).value) for [start] in starts]
    return 32 // len(rows), [addresses[at : at + len(rows)] for at in range(0, len(addresses), len(rows))]


def _transpose(use: Use, register: Term) -> Term:
    transposed = Fragment(Layout(("m0",), ("m1", "m2", *axis("n", 8))), FORMATS["u16"], [register])
    elements = view(use, transposed, ("n1", "n2", *axis("m", 8)))
    return elements.at({"n0": 0}) | elements.at({"n0": 1}) << 16


def _instructions(family: _Family) -> Iterator[PtxRow]:
    factors, sums, shapes, wmma_shapes, slots = family
    orders, types = "a_order=row|col b_order=row|col", f"d={sums} a={factors} b={factors} c={sums}"
    yield ptx(f"mma sync aligned shape={shapes} {orders} {slots} {types}", _product_operands, _product, _is_in_order)
    if not wmma_shapes:
        return
    common = f"sync aligned? shape={wmma_shapes}"
    if factors == "f16":
        yield ptx(f"wmma mma {common} {orders} d={sums} c={sums} satfinite?", _product_operands, _product)
    else:
        yield ptx(f"wmma mma {common} {orders} {slots} {types}", _product_operands, _product, _is_in_order)
    pattern = f"wmma load matrix=a|b {common} order=row|col {_SPACE} t={factors}"
    yield ptx(pattern, _load_operands, _load_fragment, _is_stored_so)


def _load_operands(modifiers: Modifiers) -> str:
    return f"{_operand(modifiers, modifiers['matrix'])} = [space], u32?"


def _accumulators(type: str, shapes: str) -> Iterator[PtxRow]:
    common = f"sync aligned? shape={shapes} order=row|col {_SPACE} t={type}"
    yield ptx(f"wmma load matrix=c {common}", _load_operands, _load_fragment)
    yield ptx(f"wmma store matrix=d {common}", lambda m: f"[space], {_operand(m, 'd')}, u32?", _store_fragment)


_ACCUMULATORS: Final = {"f16": _WIDE, "f32": f"{_WIDE}|m16n16k8", "s32": f"{_WIDE}|m8n8k32|m8n8k128", "f64": "m8n8k4"}
_TILES: Final = "sync aligned m8n8 count=x1|x2|x4 trans? space=shared|shared::cta? b16"
INSTRUCTIONS: Final[tuple[PtxRow, ...]] = (
    *(row for family in _FAMILIES for row in _instructions(family)),
    *(row for one in _ACCUMULATORS.items() for row in _accumulators(*one)),
    ptx(f"ldmatrix {_TILES}", "b32*count = [space]", lambda use, a: _load_words(use, *_rows_of_tiles(use, a))),
    ptx(f"stmatrix {_TILES}", "[space], b32*count", lambda use, a, b: _store_words(use, *_rows_of_tiles(use, a), b)),
    ptx("movmatrix sync aligned m8n8 trans b16", "b32 = b32", _transpose),
)


def _dotted(*words: str) -> str:
    return ".".join(filter(None, words))


def _product_spellings(family: _Family) -> Iterator[tuple[str, str]]:
    """The name of each intrinsic, with its instruction. The name leaves out the types that follow from the others."""
    factors, sums, shapes, wmma_shapes, slots = family
    options = {"f64": ("", "rz", "rm", "rp", "rn"), "b1": ("xor.popc", "and.popc")}.get(factors, ("", "satfinite"))
    orders = ("row.col", "row.row", "col.row", "col.col")
    for d, a, b, c, option, order in product(
        *(one.split("|") for one in (sums, factors, factors, sums)), options, orders
    ):
        types = f"{d}.{a}.{b}.{c}"
        short = {"f16": f"{d}.{c}", "e4m3": types, "e5m2": types}.get(a, a if a == b else f"{a}.{b}")
        early, late = (option, "") if a == "b1" else ("", option)
        has_option = bool(slots or not option)
        for shape in shapes.split("|"):
            if has_option and (order == "row.col" or (shape, a) == ("m8n8k4", "f16")):
                name = _dotted("mma", early, shape, order, late, short)
                yield name, _dotted("mma.sync.aligned", shape, order, option, types)
        if wmma_shapes and (has_option or a == "f16") and (order == "row.col" or a not in _BELOW_A_BYTE):
            ending = _dotted(late, short) if a == "f64" else _dotted(short, late)
            for shape in wmma_shapes.split("|"):
                name = _dotted("wmma", shape, "mma", early, order, ending)
                yield name, _dotted("wmma.mma.sync", shape, order, option, short if a == "f16" else types)


def _access_spellings(moves: tuple[str, str], types: str, shapes: str) -> Iterator[tuple[str, str]]:
    for move, type, shape, order in product(moves, types.split("|"), shapes.split("|"), ("row", "col")):
        if _is_stored_so({"t": type, "matrix": move[-1], "order": order}):
            names = [_dotted("wmma", shape, move, order, stride, type) for stride in ("", "stride")]
            yield " ".join(names), f"wmma.{move}.sync.{shape}.{order}.{type}"


def _spellings() -> Iterator[tuple[str, str]]:
    for family in _FAMILIES:
        yield from _product_spellings(family)
        if family.wmma_shapes:
            yield from _access_spellings(("load.a", "load.b"), family.factors, family.wmma_shapes)
    for type, shapes in _ACCUMULATORS.items():
        yield from _access_spellings(("load.c", "store.d"), type, shapes)
    tiles = [*product(("ldmatrix", "stmatrix"), ("x1", "x2", "x4"), ("", "trans")), ("movmatrix", "", "trans")]
    for opcode, count, trans in tiles:
        name = _dotted(opcode, "sync.aligned.m8n8", count, trans, "b16")
        yield name, name


def emulate(instruction: str, call: Call) -> Value:
    return lower_as(INSTRUCTIONS, instruction, call, *(Term(call.builder, one) for one in call.arguments))


def _lower_intrinsic(instruction: str, call: Call, *_: Term) -> Value:
    """Where the device has cooperative matrices, `simt/wmma/` decides what becomes of `wmma`."""
    op, profile = ".".join(instruction.split(".")[:2]), call.job.profile
    if op in WMMA and profile.target.matrix_shapes and not (profile.has_pointers or profile.binds_buffers):
        return call.builder.op(op, call.type, *call.arguments, payload=instruction)
    return emulate(instruction, call)


INTRINSICS: Final[tuple[Row, ...]] = tuple(
    Row(names, ".*", partial(_lower_intrinsic, instruction)) for names, instruction in _spellings()
)
