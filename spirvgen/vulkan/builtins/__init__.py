"""OpenCL's builtins other than math, in terms of what a shader has."""

from __future__ import annotations

from typing import Final

from spirvgen.expand.expander import Rule
from spirvgen.expand.library import conversions, integers, vectors
from spirvgen.vulkan.builtins import groups, printing

RULES: Final[dict[str, Rule]] = conversions.RULES | groups.RULES | integers.RULES | printing.RULES | vectors.RULES
