"""`expand` for Vulkan: its own rules come first, and OpenCL's library is among what the target lacks."""

from __future__ import annotations

import re
from typing import Final

from spirvgen.diagnostics import unsupported
from spirvgen.expand import rules
from spirvgen.expand.expander import Expander, Rule
from spirvgen.expand.legality import STORED
from spirvgen.expand.library import rules as math
from spirvgen.ir.ops import OPS
from spirvgen.ir.values import Instruction, Value
from spirvgen.spirv import grammar
from spirvgen.vulkan import builtins, missing_operations, synchronization
from spirvgen.vulkan.builtins import lone_items
from spirvgen.vulkan.numbers import subgroups

_TABLES: Final = (
    lone_items.RULES,
    missing_operations.RULES,
    synchronization.RULES,
    builtins.RULES,
    subgroups.RULES,
    math.RULES,
)


def _refuse(x: Expander, instruction: Instruction) -> Value | None:
    if all(x.legality.kind(value.type) < STORED for value in (instruction, *instruction.operands)):
        raise unsupported(f"OpenCL's `{OPS[instruction.op].name}` on {instruction.type}")
    return None


_REFUSALS: Final[dict[str, Rule]] = {f"ocl.{entry.name}": _refuse for entry in grammar.entries("OpenCL.std")}
_ON_EACH_LANE: Final = {
    f"spirv.{entry.name.removeprefix('Op')}"
    for entry in grammar.entries("Op")
    if re.fullmatch("OpBitField.*|OpGroupNonUniform(Broadcast|Shuffle|Rotate).*", entry.name)
}
RULES: Final = rules.preferring(rules.RULES, *_TABLES, _REFUSALS)._replace(
    lanewise=rules.RULES.lanewise
    | {f"spirv.{name}" for name in ("IsNan", "IsInf", "BitReverse", "FmaKHR")}
    | _ON_EACH_LANE,
)
