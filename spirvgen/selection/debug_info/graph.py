"""Walking the metadata graph, which has cycles and long chains, for an instruction set without forward references."""

from __future__ import annotations

from collections.abc import Callable, Generator, Mapping
from typing import Final

from spirvgen.diagnostics import CompileError
from spirvgen.ir.metadata import Node
from spirvgen.selection.debug_info.writer import Writer, number_in, text_in
from spirvgen.spirv import grammar

# A rule yields each node whose id it needs and is sent that id, or 0 if the node has none. It returns its own node's.
Steps = Generator[Node, int, int]
Rule = Callable[["Graph", Node], Steps]

RECORD_TAGS: Final = {"DW_TAG_class_type": "Class", "DW_TAG_structure_type": "Structure", "DW_TAG_union_type": "Union"}
_SCOPE_KINDS: Final = frozenset({"DICompileUnit", "DISubprogram", "DILexicalBlock", "DINamespace"})
_FLAGS: Final = {
    llvm: grammar.get("DebugInfoFlags", f"Flag{ours}").number
    for llvm, ours in {
        **{f"DIFlag{name}": f"Is{name}" for name in ("Protected", "Private", "Public", "EnumClass")},
        **{f"DIFlag{name}": name for name in ("FwdDecl", "Artificial", "Explicit", "Prototyped", "ObjectPointer")},
        **{f"DIFlag{name}": name for name in ("TypePassByValue", "TypePassByReference")},
        **dict.fromkeys(["DIFlagLValueReference", "DW_TAG_reference_type"], "LValueReference"),
        **dict.fromkeys(["DIFlagRValueReference", "DW_TAG_rvalue_reference_type"], "RValueReference"),
        **dict.fromkeys(["DISPFlagLocalToUnit", "isLocal"], "IsLocal"),
        **dict.fromkeys(["DISPFlagDefinition", "isDefinition"], "IsDefinition"),
        "DISPFlagOptimized": "IsOptimized",
    }.items()
}


def is_record(node: Node) -> bool:
    return node.kind == "DICompositeType" and text_in(node, "tag") in RECORD_TAGS


class Graph:
    """Gives each node its instruction, once, after those that it refers to."""

    def __init__(self, writer: Writer, rules: Mapping[str, Rule]) -> None:
        self.writer = writer
        self.metadata = writer.job.module.metadata
        self.rules = rules
        self.unit = 0  # the one in hand, which is the parent of whatever has no other
        self.basic_types: dict[int, int] = {}  # of a basic type or a typedef, the id of the basic type
        # The rest go by a node's identity.
        self.global_values: dict[int, int] = {}  # the variable or the constant that a global variable has become
        self._ids: dict[int, int] = {}
        self._open: dict[int, int] = {}  # for a node that is begun, how many records were open before it
        self._open_records = 0

    def id_of(self, node: Node | None) -> int:
        """0 if the node can't be described."""
        stack: list[tuple[Node, Steps]] = []
        answer = self._begin(node, stack) if node else 0
        while stack:
            node, steps = stack[-1]
            try:
                needed = next(steps) if answer is None else steps.send(answer)
            except StopIteration as finished:
                answer = finished.value
            except CompileError as failure:
                self.writer.drop(f"a {node.kind}, since {failure.diagnostics[0].message}")
                answer = 0
            else:
                answer = self._begin(needed, stack)
                continue
            stack.pop()
            self._open.pop(id(node), None)
            self._open_records -= is_record(node)
            self._ids[id(node)] = answer or 0
        return answer or 0

    def _begin(self, node: Node, stack: list[tuple[Node, Steps]]) -> int | None:
        """The node's id if there is no more to do for it; else it goes on the stack.

        A sound cycle has a record in it, and is cut there: a type that is met again is begun again, to reach that cut.
        """
        if id(node) in self._ids or node.kind not in self.rules:
            return self._ids.get(id(node), 0)
        if id(node) in self._open:
            if is_record(node):
                return self.forward_declaration(node)
            if self._open[id(node)] == self._open_records:
                self.writer.drop(f"a {node.kind} that is defined by itself")
                return 0
            if node.kind in _SCOPE_KINDS:
                return 0
        self._open[id(node)] = self._open_records
        self._open_records += is_record(node)
        stack.append((node, self.rules[node.kind](self, node)))
        return None

    def forward_declaration(self, record: Node) -> int:
        writer = self.writer
        tag = writer.enumerant("DebugCompositeType", RECORD_TAGS[text_in(record, "tag")])
        return writer.shared(
            "DebugTypeComposite",
            *(text_in(record, "name"), tag, *self.place(record), self.unit, text_in(record, "identifier")),
            *(writer.number(0), writer.number(_FLAGS["DIFlagFwdDecl"])),
        )

    # The operands that most instructions have

    def place(self, node: Node) -> tuple[int, int, int]:
        """The source, the line and the column."""
        source = self.writer.source(self.metadata.field(node, "file"))
        return source, self.number(node, "line"), self.number(node, "column")

    def number(self, node: Node, field: str) -> int:
        return self.writer.number(number_in(node, field))

    def flags(self, node: Node) -> int:
        names = " ".join(text_in(node, field) for field in ("flags", "spFlags", "tag")).split()
        mask = 0
        for name in names + [field for field, value in node.fields.items() if value is True]:
            mask |= _FLAGS.get(name, 0)
        return self.writer.number(mask)

    def lexical_scope(self, node: Node) -> Node | None:
        """The nearest scope round `node` that the instruction set has. Files, modules and enums are passed over."""
        scope, seen = self.metadata.field(node, "scope"), set()
        while scope and scope.kind not in _SCOPE_KINDS and not is_record(scope):
            if id(scope) in seen:
                return None
            seen.add(id(scope))
            scope = self.metadata.field(scope, "scope")
        return scope

    def parent(self, node: Node) -> Steps:
        scope = self.lexical_scope(node)
        if scope and is_record(scope) and "Type" in node.kind:  # or a nested type could never precede its record
            return self.forward_declaration(scope)
        return ((yield scope) if scope else 0) or self.unit
