"""Types. They are interned, so `is` compares them and they hash by address; make them with the functions below."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

from spirvgen.ir.interning import Interned, intern

# Address spaces, numbered as in SPIR.
PRIVATE: Final = 0
GLOBAL: Final = 1
CONSTANT: Final = 2
LOCAL: Final = 3
GENERIC: Final = 4
INPUT: Final = 7
# These are ours, for shaders. LLVM's numbers have 24 bits, so no input can hold them.
DEVICE, MODULE_PRIVATE, PUSH_CONSTANT, DESCRIPTOR, STORAGE_BUFFER, UNIFORM = range(1 << 24, (1 << 24) + 6)


class Type(Interned):
    """`bits` is the width of an integer or a float, or of one lane of a vector of them; otherwise 0."""

    __slots__ = ("bits", "lanes", "text")

    def __init__(self, text: str, bits: int = 0) -> None:
        self.text = text
        self.bits = bits
        self.lanes = 1

    def __repr__(self) -> str:
        return self.text

    @property
    def scalar(self) -> Type:
        return self

    def with_scalar(self, scalar: Type) -> Type:
        """The type of the same shape whose lanes are `scalar`."""
        return scalar


class IntType(Type):
    __slots__ = ()

    def __init__(self, bits: int) -> None:
        super().__init__(f"i{bits}", bits)


class FloatType(Type):
    __slots__ = ("bias", "fraction_bits")

    def __init__(self, text: str, bits: int, fraction_bits: int) -> None:
        super().__init__(text, bits)
        self.fraction_bits = fraction_bits
        self.bias = (1 << (bits - fraction_bits - 2)) - 1

    @property
    def sign_bit(self) -> int:
        return 1 << (self.bits - 1)

    @property
    def one(self) -> int:
        """The bits of 1."""
        return self.bias << self.fraction_bits

    @property
    def infinity(self) -> int:
        """The bits of +infinity, which are also the mask of the exponent."""
        return self.sign_bit - (1 << self.fraction_bits)

    @property
    def quiet_nan(self) -> int:
        return self.infinity | 1 << (self.fraction_bits - 1)


class PointerType(Type):
    """Opaque, as in LLVM, unless it is an annotation: then `pointee` may be set. An opaque pointer points at bytes."""

    __slots__ = ("pointee", "space")

    def __init__(self, space: int, pointee: Type | None) -> None:
        where = f" addrspace({space})" if space else ""
        super().__init__(f"{pointee}{where}*" if pointee else f"ptr{where}")
        self.space = space
        self.pointee = pointee


class VectorType(Type):
    __slots__ = ("count", "element")

    def __init__(self, element: Type, count: int) -> None:
        super().__init__(f"<{count} x {element}>", element.bits)
        self.element = element
        self.count = self.lanes = count

    @property
    def scalar(self) -> Type:
        return self.element

    def with_scalar(self, scalar: Type) -> Type:
        return vector_type(scalar, self.count)


class ArrayType(Type):
    __slots__ = ("count", "element")

    def __init__(self, element: Type, count: int) -> None:
        super().__init__(f"[{count} x {element}]")
        self.element = element
        self.count = count


class StructType(Type):
    """With opaque pointers no struct contains itself, so a named struct is interned like any other."""

    __slots__ = ("fields", "name", "packed")

    def __init__(self, fields: tuple[Type, ...], packed: bool, name: str) -> None:
        self.fields = fields
        self.packed = packed
        self.name = name
        super().__init__(f"%{name}" if name else self.body)

    @property
    def body(self) -> str:
        inside = "{ " + ", ".join(field.text for field in self.fields) + " }" if self.fields else "{}"
        return f"<{inside}>" if self.packed else inside


class FunctionType(Type):
    __slots__ = ("parameters", "result", "variadic")

    def __init__(self, result: Type, parameters: tuple[Type, ...], variadic: bool) -> None:
        super().__init__(f"{result} ({', '.join([p.text for p in parameters] + ['...'] * variadic)})")
        self.result = result
        self.parameters = parameters
        self.variadic = variadic


class TargetType(Type):
    """A handle that only the target understands, such as `target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 0)`."""

    __slots__ = ("name", "numbers", "types")

    def __init__(self, name: str, types: tuple[Type, ...], numbers: tuple[int, ...]) -> None:
        super().__init__("target(" + ", ".join(map(str, (f'"{name}"', *types, *numbers))) + ")")
        self.name = name
        self.types = types
        self.numbers = numbers


def int_type(bits: int) -> IntType:
    return intern(IntType, bits)


def pointer_type(space: int, pointee: Type | None = None) -> PointerType:
    return intern(PointerType, space, None if pointee is I8 else pointee)


def vector_type(element: Type, count: int) -> VectorType:
    return intern(VectorType, element, count)


def lanes_type(scalar: Type, count: int) -> Type:
    """A vector, but for one lane the scalar itself."""
    return vector_type(scalar, count) if count > 1 else scalar


def array_type(element: Type, count: int) -> ArrayType:
    return intern(ArrayType, element, count)


def struct_type(fields: Sequence[Type], packed: bool = False, name: str = "") -> StructType:
    return intern(StructType, tuple(fields), packed, name)


def function_type(result: Type, parameters: Sequence[Type], variadic: bool = False) -> FunctionType:
    return intern(FunctionType, result, tuple(parameters), variadic)


def target_type(name: str, types: Sequence[Type] = (), numbers: Sequence[int] = ()) -> TargetType:
    return intern(TargetType, name, tuple(types), tuple(numbers))


VOID: Final = Type("void")
LABEL: Final = Type("label")
METADATA: Final = Type("metadata")
TOKEN: Final = Type("token")
I1: Final = int_type(1)
I8: Final = int_type(8)
I16: Final = int_type(16)
I32: Final = int_type(32)
I64: Final = int_type(64)
SIGNED_I32: Final = IntType(32)  # apart from I32; only the texels of images need it
HALF: Final = FloatType("half", 16, 10)
BFLOAT: Final = FloatType("bfloat", 16, 7)
FLOAT: Final = FloatType("float", 32, 23)
DOUBLE: Final = FloatType("double", 64, 52)
WIDE_FLOATS: Final = (FloatType("x86_fp80", 80, 64), FloatType("fp128", 128, 112), FloatType("ppc_fp128", 128, 116))


def member_type(composite: Type, index: int) -> Type:
    if isinstance(composite, StructType):
        return composite.fields[index]
    assert isinstance(composite, (ArrayType, VectorType)), f"{composite} has no members"
    return composite.element


def member_types(composite: Type) -> Sequence[Type]:
    if isinstance(composite, StructType):
        return composite.fields
    assert isinstance(composite, (ArrayType, VectorType)), f"{composite} has no members"
    return [composite.element] * composite.count


def types_within(types: Sequence[Type]) -> set[Type]:
    """Those that are no aggregates, among `types` and inside them."""
    pending, seen = list(types), set(types)
    for type in pending:
        inside = type.fields if isinstance(type, StructType) else (type.element,) if isinstance(type, ArrayType) else ()
        pending += set(inside) - seen
        seen.update(inside)
    return {type for type in seen if not is_aggregate(type)}


def is_aggregate(type: Type) -> bool:
    return isinstance(type, (ArrayType, StructType))


def space_of(pointer: Type) -> int:
    """The address space of a pointer, or of a vector of pointers."""
    scalar = pointer.scalar
    assert isinstance(scalar, PointerType), f"{pointer} is no pointer"
    return scalar.space


def float_format(type: Type) -> FloatType:
    """The format of a float, or of a vector of floats."""
    scalar = type.scalar
    assert isinstance(scalar, FloatType), f"{type} is no float"
    return scalar


def bits_type(type: Type) -> Type:
    """The integers of the same shape and width as `type`."""
    return type.with_scalar(int_type(type.bits))
