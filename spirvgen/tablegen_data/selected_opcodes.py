"""Which SPIR-V instruction each plain LLVM operation is."""

from typing import Final

# The instruction for numbers, and where it differs, the one for booleans.
OPERATIONS: Final[dict[str, tuple[str, ...]]] = {
    "add": ("OpIAdd",),
    "sub": ("OpISub",),
    "mul": ("OpIMul",),
    "udiv": ("OpUDiv",),
    "sdiv": ("OpSDiv",),
    "urem": ("OpUMod",),
    "srem": ("OpSRem",),
    "shl": ("OpShiftLeftLogical",),
    "lshr": ("OpShiftRightLogical",),
    "ashr": ("OpShiftRightArithmetic",),
    "and": ("OpBitwiseAnd", "OpLogicalAnd"),
    "or": ("OpBitwiseOr", "OpLogicalOr"),
    "xor": ("OpBitwiseXor", "OpLogicalNotEqual"),
    "fadd": ("OpFAdd",),
    "fsub": ("OpFSub",),
    "fmul": ("OpFMul",),
    "fdiv": ("OpFDiv",),
    "fneg": ("OpFNegate",),
    "trunc": ("OpUConvert",),
    "zext": ("OpUConvert",),
    "sext": ("OpSConvert",),
    "fptrunc": ("OpFConvert",),
    "fpext": ("OpFConvert",),
    "fptoui": ("OpConvertFToU",),
    "fptosi": ("OpConvertFToS",),
    "uitofp": ("OpConvertUToF",),
    "sitofp": ("OpConvertSToF",),
    "ptrtoint": ("OpConvertPtrToU",),
    "inttoptr": ("OpConvertUToPtr",),
    "bitcast": ("OpBitcast",),
    "select": ("OpSelect",),
    "compose": ("OpCompositeConstruct",),
}

_ORDERS: Final = {"gt": "GreaterThan", "ge": "GreaterThanEqual", "lt": "LessThan", "le": "LessThanEqual"}
_RELATIONS: Final = {"eq": "Equal", "ne": "NotEqual", **_ORDERS}
COMPARISONS: Final[dict[str, dict[str, str]]] = {
    "icmp": {
        "eq": "OpIEqual",
        "ne": "OpINotEqual",
        **{sign + order: f"Op{sign.upper()}{name}" for sign in "su" for order, name in _ORDERS.items()},
    },
    "fcmp": {
        "ord": "OpOrdered",
        "uno": "OpUnordered",
        **{f"o{relation}": f"OpFOrd{name}" for relation, name in _RELATIONS.items()},
        **{f"u{relation}": f"OpFUnord{name}" for relation, name in _RELATIONS.items()},
    },
}

# The instruction for each operation of `atomicrmw` on floats; `fsub` adds the negation.
FLOAT_ATOMICS: Final = {
    "fadd": "AtomicFAddEXT",
    "fsub": "AtomicFAddEXT",
    "fmin": "AtomicFMinEXT",
    "fmax": "AtomicFMaxEXT",
}

RESULT: Final = -1  # among the pointees of a builtin's operands, the key for that of its result

# The operand of these is a type. In the IR, a value of that type stands for it.
TAKING_A_TYPE: Final = frozenset({"CooperativeMatrixLengthKHR"})

# The instruction set that each prefix of a canonical operation stands for.
INSTRUCTION_SETS: Final = {"ocl": "OpenCL.std", "glsl": "GLSL.std.450", "printf": "NonSemantic.DebugPrintf"}

# An attribute of a parameter, with its argument if that matters, and the decoration that passes it on.
PARAMETER_DECORATIONS: Final[dict[tuple[str, str | None], tuple[str, ...]]] = {
    ("zeroext", None): ("FuncParamAttr", "Zext"),
    ("signext", None): ("FuncParamAttr", "Sext"),
    ("byval", None): ("FuncParamAttr", "ByVal"),
    ("sret", None): ("FuncParamAttr", "Sret"),
    ("noalias", None): ("FuncParamAttr", "NoAlias"),
    ("readonly", None): ("FuncParamAttr", "NoWrite"),
    ("volatile", None): ("Volatile",),
}

# Each is passed on if the target allows it. `Pure` is missing since drivers take it to mean what `Const` means.
FUNCTION_CONTROLS: Final[dict[tuple[str, str | None], str]] = {
    ("alwaysinline", None): "Inline",
    ("noinline", None): "DontInline",
    ("memory", "none"): "Const",
    ("optnone", None): "OptNoneEXT",
}
