"""`expand` for a device without `cl_khr_fp16`, whose driver has no builtin for halves. A shader's rules do without."""

from __future__ import annotations

from typing import Final

from spirvgen.expand.expander import Expander, Rule
from spirvgen.expand.library import conversions, vectors
from spirvgen.expand.rules import preferring
from spirvgen.ir.types import HALF
from spirvgen.ir.values import Instruction, Value
from spirvgen.opencl import stage


def _round_once(x: Expander, fma: Instruction) -> Value:
    return x.apply("llvm.fma", *fma.operands)


_OWN: Final[dict[str, Rule]] = {**conversions.RULES, **vectors.RULES, "ocl.fma": _round_once}
RULES: Final = preferring(stage.RULES, _OWN, only_on=HALF)
