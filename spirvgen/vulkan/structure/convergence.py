"""The operations for which it matters which work-items run them together."""

from __future__ import annotations

import re
from typing import Final

from spirvgen.ir.values import Block

# A call counts, as the callee may hold one of the others.
_CONVERGENT: Final = re.compile(r"^call$|^spirv\.(ControlBarrier|Group|Subgroup|CooperativeMatrix)")


def is_convergent(block: Block) -> bool:
    return any(map(_CONVERGENT.search, {instruction.op for instruction in block.instructions}))
