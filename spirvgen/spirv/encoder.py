"""Encode: settle what depends on the final version, and write the module."""

from __future__ import annotations

from typing import Final

from spirvgen.diagnostics import error
from spirvgen.spirv import grammar
from spirvgen.spirv.binary import GENERATOR, SECTIONED_MODULE
from spirvgen.spirv.sections import Sections, append, string_words

MAX_ID_BOUND: Final = 4_194_303  # the universal limit in the specification
_LISTS_ALL_VARIABLES: Final = 14  # from this version, an entry point's interface is more than its inputs


def encode(sections: Sections) -> bytes:
    if sections.bound > MAX_ID_BOUND:
        raise error("limit", f"the module needs {sections.bound} ids, and SPIR-V allows {MAX_ID_BOUND}", "split it")
    requirements = sections.requirements
    requirements.settle()  # first without the hints, which must not change the version
    for hint, ids in sections.hints.items():
        if ids and requirements.allows("Decoration", hint):
            head, decoration = 3 << 16 | grammar.opcode("OpDecorate"), requirements.require("Decoration", hint).number
            sections.annotations.fromlist([word for id in ids for word in (head, id, decoration)])
    for id, name, inputs, others in sections.kernels:
        interface = inputs + others if requirements.version >= _LISTS_ALL_VARIABLES else inputs
        model = "GLCompute" if requirements.limits.is_shader else "Kernel"
        sections.emit(sections.entry_points, "OpEntryPoint", model, id, name, *interface)
    declarations = requirements.settle()
    for capability in declarations.capabilities:
        append(sections.capabilities, grammar.opcode("OpCapability"), [capability.number])
    for extension in declarations.extensions:
        append(sections.extensions, grammar.opcode("OpExtension"), list(string_words(extension)))
    header = {"version": declarations.version, "generator": GENERATOR, "bound": sections.bound}
    return bytes(SECTIONED_MODULE.build({"header": header, "sections": sections.in_order()}))
