"""Relational functions, shuffles, and vector loads and stores."""

from __future__ import annotations

from functools import reduce
from typing import Final

from spirvgen.expand.expander import Expander, Rule
from spirvgen.ir.constants import i32, known_bits
from spirvgen.ir.types import HALF, I32, Type, VectorType, bits_type
from spirvgen.ir.values import Instruction, Value

_ALIGNED: Final = ("ocl.vloada_halfn", "ocl.vstorea_halfn", "ocl.vstorea_halfn_r")
_CLASSES: Final = {"spirv.IsFinite": 0b0111111000, "spirv.IsNormal": 0b0100001000}  # as masks of `llvm.is.fpclass`


def _bits(x: Expander, value: Value) -> Value:
    return x.bitcast(value, bits_type(value.type))


def classify(x: Expander, test: Instruction) -> Value:
    return x.op("llvm.is.fpclass", test.type, test.operands[0], i32(_CLASSES[test.op]))


def any_or_all(x: Expander, test: Instruction) -> Value | None:
    (lanes,) = test.operands
    return None if x.is_legal(lanes.type) else reduce(x.or_ if test.op == "spirv.Any" else x.and_, x.lanes(lanes))


def select_lanes(x: Expander, select: Instruction) -> Value:
    if_clear, if_set, chooser = select.operands
    return x.select(x.icmp("slt" if isinstance(select.type, VectorType) else "ne", chooser, 0), if_set, if_clear)


def select_bits(x: Expander, select: Instruction) -> Value:
    if_clear, if_set, chooser = (_bits(x, operand) for operand in select.operands)
    return x.bitcast(x.xor(if_clear, x.and_(x.xor(if_clear, if_set), chooser)), select.type)


def shuffle(x: Expander, instruction: Instruction) -> Value:
    *sources, mask = instruction.operands
    length, lanes = sources[0].type.lanes, []
    for index in (x.resize(lane, I32) for lane in x.lanes(mask)):
        picks = [x.op("extractelement", instruction.type.scalar, one, x.and_(index, length - 1)) for one in sources]
        lanes.append(x.select(x.icmp("eq", x.and_(index, length), 0), picks[0], picks[-1]))
    return x.compose(instruction.type, lanes)


def _address(x: Expander, access: Instruction, stored: Type, offset: Value, pointer: Value) -> tuple[Value, int]:
    """And its alignment. The aligned forms take three lanes to fill four."""
    size, is_aligned = stored.bits // 8, access.op in _ALIGNED
    step = size * (4 if is_aligned and stored.lanes == 3 else stored.lanes)
    return x.advance(pointer, x.mul(offset, step)), step if is_aligned else size


def load_vector(x: Expander, load: Instruction) -> Value:
    stored = load.type.with_scalar(HALF) if load.op != "ocl.vloadn" else load.type
    return x.resize_float(x.load(stored, *_address(x, load, stored, *load.operands[:2])), load.type)


def store_vector(x: Expander, store: Instruction) -> Value:
    value, offset, pointer, *mode = store.operands
    if store.op != "ocl.vstoren" and value.type.scalar is not HALF:
        narrowed = Instruction("fptrunc", value.type.with_scalar(HALF), [value])
        narrowed.decorations = tuple(("FPRoundingMode", known_bits(one)) for one in mode)
        value = x.emit(narrowed)
    return x.store(value, *_address(x, store, value.type, offset, pointer))


RULES: Final[dict[str, Rule]] = {
    **dict.fromkeys(_CLASSES, classify),
    **dict.fromkeys(["spirv.Any", "spirv.All"], any_or_all),
    **dict.fromkeys(["ocl.shuffle", "ocl.shuffle2"], shuffle),
    **{f"ocl.vload{form}": load_vector for form in ("n", "_half", "_halfn", "a_halfn")},
    **{f"ocl.vstore{form}{mode}": store_vector for form in ("_half", "_halfn", "a_halfn") for mode in ("", "_r")},
    "ocl.vstoren": store_vector,
    "ocl.select": select_lanes,
    "ocl.bitselect": select_bits,
    "ocl.prefetch": lambda x, hint: hint,
    "spirv.SignBitSet": lambda x, test: x.icmp("slt", _bits(x, test.operands[0]), 0),
    "spirv.Ordered": lambda x, test: x.fcmp("ord", *test.operands),
    "spirv.Unordered": lambda x, test: x.fcmp("uno", *test.operands),
}
