"""What is described, and in which order."""

from __future__ import annotations

from typing import Any

from spirvgen.driver.job import Job
from spirvgen.ir.cleanup import drop_debug_records
from spirvgen.ir.metadata import Node
from spirvgen.ir.values import Function
from spirvgen.selection.debug_info.bodies import Lines, Scopes
from spirvgen.selection.debug_info.entities import RULES
from spirvgen.selection.debug_info.graph import Graph
from spirvgen.selection.debug_info.writer import INSTRUCTION_SET, Writer, text_in


def _nodes(graph: Graph, owner: Node, *fields: str) -> list[Node]:
    items = [item for field in fields for item in graph.metadata.items(owner.fields.get(field))]
    return [item for item in items if isinstance(item, Node)]


def describe_module(job: Job) -> None:
    """Lines, and with its extension, all that the non-semantic instruction set can say."""
    in_full = "SPV_KHR_non_semantic_info" in job.profile.target.extensions
    writer, metadata = Writer(job), job.module.metadata
    # A unit of the kind NoDebug has locations only for the sake of the compiler's messages.
    units = {id(unit): unit for unit in metadata.named("llvm.dbg.cu") if text_in(unit, "emissionKind") != "NoDebug"}
    graph = Graph(writer, RULES) if in_full and units else None
    for unit in [*units.values()][:1]:
        job.emission.sections.source_file = writer.file(metadata.field(unit, "file"))
    if graph:
        job.requirements.require("InstructionSet", INSTRUCTION_SET)
        _describe_units(graph, [*units.values()])
    defined: set[int] = set()

    def describe_function(function: Function) -> None:
        subprogram = metadata.resolve(function.location)
        unit = metadata.field(subprogram, "unit")
        # Where a pass has made two functions of one, the first is the definition.
        if graph and subprogram and id(unit) in units and id(subprogram) not in defined:
            defined.add(id(subprogram))
            graph.unit = graph.id_of(unit)
            if graph.id_of(subprogram):
                return _define(graph, function, subprogram)
        drop_debug_records(function)
        if id(unit) in units:
            Lines(writer, function).annotate()

    job.for_each_function(describe_function)


def _describe_units(graph: Graph, units: list[Node]) -> None:
    metadata = graph.metadata
    listed = [(unit, one) for unit in units for one in _nodes(graph, unit, "globals")]
    for variable in graph.writer.job.module.variables:
        binding = metadata.resolve(variable.location)
        if binding and "DW_OP_LLVM_fragment" not in _expression(graph, binding):
            graph.global_values[id(metadata.field(binding, "var"))] = variable.id
            listed.append((units[0], binding))
    for unit, binding in listed:
        match _expression(graph, binding):
            case ("DW_OP_constu", int(number), "DW_OP_stack_value") if number < 1 << 32:
                graph.global_values.setdefault(id(metadata.field(binding, "var")), graph.writer.number(number))
        graph.unit = graph.id_of(unit)
        graph.id_of(metadata.field(binding, "var"))
    for unit in units:
        graph.unit = graph.id_of(unit)
        for type in _nodes(graph, unit, "enums", "retainedTypes"):
            if type.kind != "DISubprogram":
                graph.id_of(type)


def _expression(graph: Graph, binding: Node) -> tuple[Any, ...]:
    expression = graph.metadata.field(binding, "expr")
    return expression.items if expression else ()


def _define(graph: Graph, function: Function, subprogram: Node) -> None:
    for retained in _nodes(graph, subprogram, "retainedNodes"):  # variables that may have been optimized away
        graph.id_of(retained)
    if function.is_kernel:
        unit = graph.metadata.field(subprogram, "unit")
        compiler = text_in(unit, "producer"), text_in(unit, "flags")
        graph.writer.declare("DebugEntryPoint", graph.id_of(subprogram), graph.unit, *compiler)
    Scopes(graph, function, subprogram).annotate()
