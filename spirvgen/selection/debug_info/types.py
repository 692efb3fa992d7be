"""Source types. Where spirv-val refuses the direct form of one, it gets the nearest form with the same layout."""

from __future__ import annotations

from typing import Final

from spirvgen.ir.metadata import Node
from spirvgen.ir.types import GENERIC
from spirvgen.selection.debug_info.graph import RECORD_TAGS, Graph, Rule, Steps, is_record
from spirvgen.selection.debug_info.writer import number_in, text_in
from spirvgen.tablegen_data.spirv_types import STORAGE_CLASSES

_ENCODINGS: Final = {
    "DW_ATE_address": "Address",
    "DW_ATE_boolean": "Boolean",
    "DW_ATE_float": "Float",
    "DW_ATE_signed": "Signed",
    "DW_ATE_signed_char": "SignedChar",
    "DW_ATE_unsigned": "Unsigned",
    "DW_ATE_unsigned_char": "UnsignedChar",
    "DW_ATE_UTF": "Unsigned",
}
_QUALIFIERS: Final = {
    f"DW_TAG_{name.lower()}_type": f"{name}Type" for name in ("Const", "Volatile", "Restrict", "Atomic")
}
_POINTER_TAGS: Final = ("DW_TAG_pointer_type", "DW_TAG_reference_type", "DW_TAG_rvalue_reference_type")
_MOST_LANES: Final = 4  # of a DebugTypeVector


def type_of(graph: Graph, node: Node | None) -> Steps:
    """No node means `void`. DebugInfoNone is no type, so that is a basic one, as is what can't be described."""
    if node is None:
        return _declare_basic(graph, "void", 0, "Unspecified")
    return ((yield node) if node.kind in TYPE_RULES else 0) or _declare_basic(graph, "?", 0, "Unspecified")


def _base_of(graph: Graph, node: Node) -> Steps:
    return type_of(graph, graph.metadata.field(node, "baseType"))


def _elements(graph: Graph, node: Node) -> list[Node]:
    return [one for one in graph.metadata.items(node.fields.get("elements")) if isinstance(one, Node)]


def _declare_basic(graph: Graph, name: str, bits: int, encoding: str) -> int:
    writer = graph.writer
    encoded = writer.enumerant("DebugBaseTypeAttributeEncoding", encoding)
    id = writer.shared("DebugTypeBasic", name, writer.number(bits), encoded, writer.number(0))
    graph.basic_types[id] = id
    return id


def _basic(graph: Graph, node: Node) -> Steps:
    yield from ()
    encoding = _ENCODINGS.get(text_in(node, "encoding"), "Unspecified")
    return _declare_basic(graph, text_in(node, "name"), number_in(node, "size"), encoding)


def _derived(graph: Graph, node: Node) -> Steps:
    writer, tag = graph.writer, text_in(node, "tag")
    if tag == "DW_TAG_typedef":
        return (yield from _typedef(graph, node))
    if tag == "DW_TAG_ptr_to_member_type":  # an offset or a pair of words, whatever it points at
        return _declare_basic(graph, "member pointer", number_in(node, "size"), "Unspecified")
    base = yield from _base_of(graph, node)
    if tag in _QUALIFIERS:
        return writer.shared("DebugTypeQualifier", base, writer.enumerant("DebugTypeQualifier", _QUALIFIERS[tag]))
    if tag in _POINTER_TAGS:
        is_spir = writer.job.module.triple.startswith("spir")  # others number DWARF's spaces in their own ways
        space = node.fields.get("dwarfAddressSpace", GENERIC) if is_spir else GENERIC
        storage = writer.enumerant("StorageClass", STORAGE_CLASSES.get(space, "Generic"))
        return writer.shared("DebugTypePointer", base, storage, graph.flags(node))
    return base


def _typedef(graph: Graph, node: Node) -> Steps:
    """Only a basic type can have one. Any other stands for its typedef, and takes the name if it has none."""
    named = graph.metadata.field(node, "baseType")
    if named and named.kind == "DICompositeType":
        named.fields.setdefault("name", text_in(node, "name"))
    base = yield from _base_of(graph, node)
    if base not in graph.basic_types:
        return base
    basic, parent = graph.basic_types[base], (yield from graph.parent(node))
    id = graph.writer.declare("DebugTypedef", text_in(node, "name"), basic, *graph.place(node), parent)
    graph.basic_types[id] = basic
    return id


def _composite(graph: Graph, node: Node) -> Steps:
    by_tag = {"DW_TAG_array_type": _array, "DW_TAG_enumeration_type": _enum}
    return (_record if is_record(node) else by_tag.get(text_in(node, "tag"), _basic))(graph, node)


def _array(graph: Graph, node: Node) -> Steps:
    writer = graph.writer
    base = yield from _base_of(graph, node)
    counts = [_count(subrange) for subrange in _elements(graph, node)] or [0]
    if "DIFlagVector" in text_in(node, "flags") and base in graph.basic_types and 0 < counts[0] <= _MOST_LANES:
        return writer.shared("DebugTypeVector", graph.basic_types[base], writer.number(counts[0]))
    for count in reversed(counts):  # one dimension each: drivers take a second count for a lower bound
        base = writer.shared("DebugTypeArray", base, writer.number(count))
    return base


def _count(subrange: Node) -> int:
    """0 if it is known only at run time."""
    lower, upper = subrange.fields.get("lowerBound"), subrange.fields.get("upperBound")
    if isinstance(lower, int) and isinstance(upper, int) and 0 <= upper - lower + 1 < 1 << 32:
        return upper - lower + 1
    return number_in(subrange, "count")


def _enum(graph: Graph, node: Node) -> Steps:
    writer = graph.writer
    underlying = (yield from _base_of(graph, node)) if "baseType" in node.fields else writer.shared("DebugInfoNone")
    if not number_in(node, "size"):  # it is only declared
        return (yield from _basic(graph, node))
    parent = yield from graph.parent(node)
    enumerators: list[int | str] = []
    for enumerator in _elements(graph, node):
        value = enumerator.fields.get("value")
        if isinstance(value, int) and -(1 << 31) <= value < 1 << 32:
            enumerators += (writer.number(value & 0xFFFFFFFF), text_in(enumerator, "name"))
    head = (text_in(node, "name"), underlying, *graph.place(node), parent)
    return writer.declare("DebugTypeEnum", *head, graph.number(node, "size"), graph.flags(node), *enumerators)


def _record(graph: Graph, node: Node) -> Steps:
    writer, members = graph.writer, []
    for element in _elements(graph, node):
        is_static = "DIFlagStaticMember" in text_in(element, "flags")  # which is a global variable
        if text_in(element, "tag") in ("DW_TAG_member", "DW_TAG_inheritance") and not is_static:
            members.append((yield from _member(graph, element)))
    parent = yield from graph.parent(node)
    tag = writer.enumerant("DebugCompositeType", RECORD_TAGS[text_in(node, "tag")])
    head = (text_in(node, "name"), tag, *graph.place(node), parent, text_in(node, "identifier"))
    return writer.declare("DebugTypeComposite", *head, graph.number(node, "size"), graph.flags(node), *members)


def _member(graph: Graph, node: Node) -> Steps:
    """A base class is a member without a name: spirv-val accepts no DebugTypeInheritance."""
    type = yield from _base_of(graph, node)
    size = graph.number(node if "size" in node.fields else graph.metadata.field(node, "baseType") or node, "size")
    head = (text_in(node, "name"), type, *graph.place(node))
    return graph.writer.declare("DebugTypeMember", *head, graph.number(node, "offset"), size, graph.flags(node))


def _signature(graph: Graph, node: Node) -> Steps:
    """A null entry is a `void` result in the first place, and `...` in the last."""
    result, *parameters = [*graph.metadata.items(node.fields.get("types"))] or [None]
    types = [(yield from type_of(graph, result)) if isinstance(result, Node) else graph.writer.void()]
    for parameter in parameters:
        if isinstance(parameter, Node):
            types.append((yield from type_of(graph, parameter)))
    return graph.writer.shared("DebugTypeFunction", graph.flags(node), *types)


TYPE_RULES: Final[dict[str, Rule]] = {
    **dict.fromkeys(["DIBasicType", "DIStringType", "DIFixedPointType", "DISubrangeType"], _basic),
    "DIDerivedType": _derived,
    "DICompositeType": _composite,
    "DISubroutineType": _signature,
}
