"""Units, functions, scopes and variables."""

from __future__ import annotations

from collections.abc import Generator
from typing import Final

from spirvgen.ir.metadata import MetadataTable, Node
from spirvgen.ir.values import Scalar
from spirvgen.selection.debug_info.graph import Graph, Rule, Steps
from spirvgen.selection.debug_info.types import TYPE_RULES, type_of
from spirvgen.selection.debug_info.writer import text_in

_FORMAT_VERSION: Final = 1
_DEFAULT_DWARF_VERSION: Final = 4
_LANGUAGES: Final = {f"DW_LANG_{name}": name for name in ("OpenCL_CPP", "CPP_for_OpenCL", "SYCL")}
_LANGUAGES["DW_LANG_OpenCL"] = "OpenCL_C"


def _dwarf_version(metadata: MetadataTable) -> int:
    for flag in map(metadata.items, metadata.named("llvm.module.flags")):
        if flag[1] == "Dwarf Version" and isinstance(flag[2], Scalar):
            return flag[2].bits & 0xFFFF
    return _DEFAULT_DWARF_VERSION


def _unit(graph: Graph, node: Node) -> Steps:
    yield from ()
    writer = graph.writer
    versions = writer.number(_FORMAT_VERSION), writer.number(_dwarf_version(graph.metadata))
    language = writer.enumerant("SourceLanguage", _LANGUAGES.get(text_in(node, "language"), "Unknown"))
    return writer.declare("DebugCompilationUnit", *versions, graph.place(node)[0], language)


def _function(graph: Graph, node: Node) -> Steps:
    writer, declaration = graph.writer, graph.metadata.field(node, "declaration")
    declared = []
    if declaration:
        declared.append(writer.declare("DebugFunctionDeclaration", *(yield from _prototype(graph, declaration))))
    prototype = yield from _prototype(graph, node)
    return writer.declare("DebugFunction", *prototype, graph.number(node, "scopeLine"), *declared)


def _prototype(graph: Graph, node: Node) -> Generator[Node, int, tuple[int | str, ...]]:
    """The operands that a function and its declaration share."""
    writer, signature = graph.writer, graph.metadata.field(node, "type")
    type = (yield signature) if signature and signature.kind == "DISubroutineType" else 0
    type = type or writer.shared("DebugTypeFunction", writer.number(0), writer.void())
    parent = yield from graph.parent(node)
    return text_in(node, "name"), type, *graph.place(node), parent, text_in(node, "linkageName"), graph.flags(node)


def _block(graph: Graph, node: Node) -> Steps:
    """A namespace is a block with a name."""
    parent = yield from graph.parent(node)
    name = [text_in(node, "name")] if node.kind == "DINamespace" else []
    return graph.writer.declare("DebugLexicalBlock", *graph.place(node), parent, *name)


def _call_site(graph: Graph, node: Node) -> Steps:
    scope, outer = (yield from graph.parent(node)), graph.metadata.field(node, "inlinedAt")
    outer_id = (yield outer) if outer else 0
    return graph.writer.declare("DebugInlinedAt", graph.number(node, "line"), scope, *filter(None, [outer_id]))


def _local_variable(graph: Graph, node: Node) -> Steps:
    type = yield from type_of(graph, graph.metadata.field(node, "type"))
    parent = yield from graph.parent(node)
    position = [graph.number(node, "arg")] if "arg" in node.fields else []
    head = (text_in(node, "name"), type, *graph.place(node), parent)
    return graph.writer.declare("DebugLocalVariable", *head, graph.flags(node), *position)


def _global_variable(graph: Graph, node: Node) -> Steps:
    writer = graph.writer
    type = yield from type_of(graph, graph.metadata.field(node, "type"))
    parent = yield from graph.parent(node)
    value = graph.global_values.get(id(node)) or writer.shared("DebugInfoNone")
    head = (text_in(node, "name"), type, *graph.place(node), parent, text_in(node, "linkageName"))
    return writer.declare("DebugGlobalVariable", *head, value, graph.flags(node))


RULES: Final[dict[str, Rule]] = {
    **TYPE_RULES,
    "DICompileUnit": _unit,
    "DISubprogram": _function,
    "DILexicalBlock": _block,
    "DINamespace": _block,
    "DILocation": _call_site,
    "DILocalVariable": _local_variable,
    "DIGlobalVariable": _global_variable,
}
