"""Values: constants, instructions, blocks, globals and the module that holds them.

There are no use lists. A pass that replaces values does so in one sweep, through `rewrite.Rewriter`.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Final, cast

from spirvgen.ir.layout import DataLayout
from spirvgen.ir.metadata import MetadataTable, Reference
from spirvgen.ir.ops import Atomic, Attributes, Payload
from spirvgen.ir.types import I64, LABEL, FunctionType, Type, function_type, pointer_type

# A name and its operands, carried along for the target: ("FPRoundingMode", "RTE").
Decoration = tuple[Any, ...]
Attachments = Mapping[str, Reference]  # metadata by kind, but for `!dbg`; instructions share them
NO_ATTACHMENTS: Final[Attachments] = {}

# The bits of `Instruction.flags`. Plain integers, as they are tested on the hot path.
NUW: Final = 1 << 0
NSW: Final = 1 << 1
INBOUNDS: Final = 1 << 2
VOLATILE: Final = 1 << 3
NNAN: Final = 1 << 4
NINF: Final = 1 << 5
NSZ: Final = 1 << 6
ARCP: Final = 1 << 7
CONTRACT: Final = 1 << 8
AFN: Final = 1 << 9
REASSOC: Final = 1 << 10
NONTEMPORAL: Final = 1 << 11
FAST: Final = NNAN | NINF | NSZ | ARCP | CONTRACT | AFN | REASSOC
FLAG_NAMES: Final = {
    "nuw": NUW,
    "nsw": NSW,
    "inbounds": INBOUNDS,
    "volatile": VOLATILE,
    "nnan": NNAN,
    "ninf": NINF,
    "nsz": NSZ,
    "arcp": ARCP,
    "contract": CONTRACT,
    "afn": AFN,
    "reassoc": REASSOC,
    "nontemporal": NONTEMPORAL,
}

KERNEL_CONVENTIONS: Final = frozenset({"spir_kernel"})
ADDRESS_TAKEN: Final = "address-taken"  # the attribute of a function that may be called through a pointer
INTERNAL_LINKAGES: Final = frozenset({"internal", "private"})


class Value:
    """`annotation` is `type` with pointee types, once they are deduced. The two ids are 0 until they are bound."""

    __slots__ = ("annotation", "decorations", "id", "name", "type", "type_id")

    def __init__(self, type: Type, name: str = "") -> None:
        self.type = type
        self.name = name
        self.annotation = type
        self.decorations: tuple[Decoration, ...] = ()
        self.id = 0
        self.type_id = 0


class Constant(Value):
    """Constants belong to one module, since they hold its ids: never keep one in a global variable."""

    __slots__ = ()


class Scalar(Constant):
    """An integer or a float, as its unsigned bit pattern."""

    __slots__ = ("bits",)

    def __init__(self, type: Type, bits: int) -> None:
        Value.__init__(self, type)  # which is faster than `super`
        self.bits = bits & ((1 << type.bits) - 1)

    @property
    def signed(self) -> int:
        return self.bits - (self.bits >> (self.type.bits - 1) << self.type.bits)


class Null(Constant):
    """All zero bits, of any type but an integer or a float."""

    __slots__ = ()


class Undef(Constant):
    """`undef` or `poison`."""

    __slots__ = ()


class Bytes(Constant):
    """An array of `i8`."""

    __slots__ = ("data",)

    def __init__(self, type: Type, data: bytes) -> None:
        super().__init__(type)
        self.data = data


class Compound(Constant):
    """A constant that is made of others."""

    __slots__ = ("operands",)

    def __init__(self, type: Type, operands: list[Value]) -> None:
        super().__init__(type)
        self.operands = operands


class Composite(Compound):
    """A vector, array or struct, by its members."""

    __slots__ = ()


class Expression(Compound):
    """An operation on constants. Its fields are those of `Instruction`."""

    __slots__ = ("flags", "op", "payload")

    def __init__(self, op: str, type: Type, operands: list[Value], payload: Payload = None, flags: int = 0) -> None:
        super().__init__(type, operands)
        self.op = op
        self.payload = payload
        self.flags = flags

    @property
    def value_type(self) -> Type:
        return cast(Type, self.payload)


class Foreign(Constant):
    """An operand that we keep only as text: metadata, inline assembly or a block's address. `kind` says which."""

    __slots__ = ("kind", "text")

    def __init__(self, type: Type, kind: str, text: str) -> None:
        super().__init__(type)
        self.kind = kind
        self.text = text


class Assembly(Foreign):
    """Inline assembly, as the callee of a call. `text` is its template."""

    __slots__ = ("constraints", "has_side_effects")

    def __init__(self, type: Type, template: str, constraints: str, has_side_effects: bool) -> None:
        super().__init__(type, "inline assembly", template)
        self.constraints = constraints
        self.has_side_effects = has_side_effects


class Instruction(Value):
    """One operation. Its row in `ops.py` says what `payload` and `blocks` hold; the properties below read the first.

    `location` is its debug location, and `origin` the line of LLVM IR that it came from, which only diagnostics read.
    An instruction that a pass builds takes these and its `attachments` from the one that it stands for.
    """

    __slots__ = ("align", "attachments", "blocks", "flags", "location", "op", "operands", "origin", "payload")

    def __init__(
        self, op: str, type: Type, operands: list[Value], payload: Payload = None, flags: int = 0, align: int = 0
    ) -> None:
        # Value.__init__, written out: this is the hottest constructor.
        self.type = self.annotation = type
        self.name = self.origin = ""
        self.attachments = NO_ATTACHMENTS
        self.location: Reference | None = None
        self.decorations = ()
        self.id = self.type_id = 0
        self.op = op
        self.operands = operands
        self.payload = payload
        self.flags = flags
        self.align = align
        self.blocks: Sequence[Block] = ()

    def copy(self, type: Type, operands: list[Value]) -> Instruction:
        """The same operation on other operands."""
        twin = Instruction(self.op, type, operands, self.payload, self.flags, self.align)
        twin.blocks = self.blocks
        twin.decorations = self.decorations
        return twin.standing_for(self)

    def standing_for(self, model: Instruction) -> Instruction:
        self.attachments = model.attachments
        self.location = model.location
        self.origin = model.origin
        return self

    @property
    def value_type(self) -> Type:
        """What an alloca allocates, or a getelementptr indexes."""
        return self.payload  # type: ignore[return-value]  # `cast` would be a call, and this is hot

    @property
    def predicate(self) -> str:
        return cast(str, self.payload)

    @property
    def literals(self) -> tuple[int, ...]:
        return cast("tuple[int, ...]", self.payload)

    @property
    def atomic(self) -> Atomic:
        return cast(Atomic, self.payload)

    @property
    def pointees(self) -> dict[int, Type]:
        return self.payload if isinstance(self.payload, dict) else {}

    @property
    def argument_attributes(self) -> list[Attributes]:
        return self.payload if isinstance(self.payload, list) else []


class Block(Value):
    __slots__ = ("instructions",)

    def __init__(self, name: str = "") -> None:
        Value.__init__(self, LABEL, name)
        self.instructions: list[Instruction] = []

    @property
    def successors(self) -> Sequence[Block]:
        return self.instructions[-1].blocks

    def phis(self) -> list[Instruction]:
        return phis_in([self])


def phis_in(blocks: list[Block]) -> list[Instruction]:
    phis = []
    for block in blocks:
        for instruction in block.instructions:
            if instruction.op != "phi":
                break
            phis.append(instruction)
    return phis


class Argument(Value):
    __slots__ = ("attributes",)

    def __init__(self, type: Type, name: str = "", attributes: Attributes | None = None) -> None:
        Value.__init__(self, type, name)
        self.attributes = attributes or {}

    def copy(self) -> Argument:
        twin = Argument(self.type, self.name, self.attributes)
        twin.decorations = self.decorations
        return twin

    def extent(self, layout: DataLayout) -> tuple[int, int]:
        """The size and alignment of what a host passes for it."""
        type = self.attributes.get("byval", self.type)
        stated = int(self.attributes.get("align", 0)) if "byval" in self.attributes else 0
        return layout.size(type), stated or layout.align(type)


class Global(Constant):
    """Something with a symbol. As a value it is its own address. The other fields are as in `Instruction`."""

    __slots__ = ("attachments", "linkage", "location", "origin")

    def __init__(self, name: str, space: int, linkage: str) -> None:
        super().__init__(pointer_type(space), name)
        self.linkage = linkage
        self.attachments = NO_ATTACHMENTS
        self.location: Reference | None = None
        self.origin = ""

    def standing_for(self, model: Global) -> None:
        self.attachments, self.location, self.origin = model.attachments, model.location, model.origin

    @property
    def is_internal(self) -> bool:
        return self.linkage in INTERNAL_LINKAGES


class Variable(Global):
    __slots__ = ("align", "initializer", "is_constant", "is_host_set", "is_thread_local", "section", "value_type")

    def __init__(self, name: str, value_type: Type, space: int, linkage: str = "internal") -> None:
        super().__init__(name, space, linkage)
        self.value_type = value_type
        self.initializer: Value | None = None
        self.is_constant = self.is_thread_local = False
        self.section = ""
        self.is_host_set = False  # `externally_initialized`: the host may replace what the initializer gives
        self.align = 0


class Alias(Global):
    __slots__ = ("aliasee",)

    def __init__(self, name: str, space: int, linkage: str) -> None:
        super().__init__(name, space, linkage)
        self.aliasee: Value = self


class Function(Global):
    """A declaration if it has no blocks. Once tracked, `constants` holds each constant and global that it uses."""

    __slots__ = (
        "arguments",
        "attributes",
        "blocks",
        "constants",
        "convention",
        "declared_types",
        "modes",
        "observed",
        "result",
        "result_attributes",
        "variadic",
    )

    def __init__(
        self, name: str, result: Type, arguments: list[Argument], linkage: str = "internal", space: int = 0
    ) -> None:
        super().__init__(name, space, linkage)
        self.result = result
        self.arguments = arguments
        self.declared_types: list[Type] = []  # of the arguments before `expand`, for reflection
        self.variadic = False
        self.convention = ""
        self.attributes: Attributes = {}
        self.result_attributes: Attributes = {}
        self.modes: list[Decoration] = []  # how a kernel is to be run: ("LocalSize", 8, 8, 1)
        self.blocks: list[Block] = []
        self.constants: list[Value] = []
        self.observed: dict[Instruction, Value] = {}  # for debug info: not uses, so a value may be gone

    @property
    def is_kernel(self) -> bool:
        return self.convention in KERNEL_CONVENTIONS and bool(self.blocks)

    @property
    def signature(self) -> FunctionType:
        return function_type(self.result, [argument.type for argument in self.arguments], self.variadic)

    def drop_body(self) -> None:
        """Take its cycles apart too, so that its memory is free at once."""
        for phi in phis_in(self.blocks):
            phi.operands = []
        for block in self.blocks:
            block.instructions = []
        self.blocks = []

    def instructions(self) -> list[Instruction]:
        instructions: list[Instruction] = []
        for block in self.blocks:
            instructions += block.instructions
        return instructions

    def operands(self) -> list[Value]:
        """Each value that the function uses, once, in the order of first use."""
        return list({value: None for block in self.blocks for one in block.instructions for value in one.operands})

    def constant_operands(self) -> list[Value]:
        """Those of `operands` that are constants or globals."""
        found: dict[Value, None] = {}
        for block in self.blocks:
            for instruction in block.instructions:
                for operand in instruction.operands:
                    if isinstance(operand, Constant):
                        found[operand] = None
        return list(found)


class Module:
    def __init__(self) -> None:
        self.triple = ""
        self.layout = DataLayout("")
        self.native_layout = self.layout  # a driver's, which may be another
        self.size_type = I64  # size_t
        self.has_flat_pointers = False  # whether the front end left it to us to find the address spaces
        self.assembly = ""
        self.variables: list[Variable] = []
        self.aliases: list[Alias] = []
        self.functions: list[Function] = []
        self.absent_signatures: set[FunctionType] = set()  # of the weak functions whose addresses became null
        self.metadata = MetadataTable()

    def symbols(self) -> list[Global]:
        return [*self.variables, *self.functions]

    def kernels(self) -> list[Function]:
        return [function for function in self.functions if function.is_kernel]

    def definitions(self) -> list[Function]:
        return [function for function in self.functions if function.blocks]


def is_import(symbol: Value) -> bool:
    if isinstance(symbol, Function):
        return not symbol.blocks
    return isinstance(symbol, Variable) and not symbol.initializer
