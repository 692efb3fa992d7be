"""The data layouts that programs state. Sizes and offsets are LLVM's answers, not the compiler's and not ours."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import Any

import llvmlite.binding as llvm

from .ir_types import Array, Path, Struct, Type


@dataclass(frozen=True)
class Layout:
    text: str

    def size(self, type: Type) -> int:
        """The distance between two neighbours in an array."""
        return _measure(self.text, type)[0]

    def offset(self, type: Type, path: Path) -> int:
        if not path:
            return 0
        if isinstance(type, Array):
            return path[0] * self.size(type.element) + self.offset(type.element, path[1:])
        assert isinstance(type, Struct)
        return _measure(self.text, type)[1][path[0]] + self.offset(type.members[path[0]], path[1:])


@cache
def _target_data(layout: str) -> Any:
    return llvm.create_target_data(layout)


@lru_cache(maxsize=4096)
def _measure(layout: str, type: Type) -> tuple[int, list[int]]:
    data, type = _target_data(layout), replace(type, name="") if isinstance(type, Struct) else type
    with llvm.parse_assembly(f"@it = external global {type}") as module:
        parsed = module.get_global_variable("it").global_value_type
        fields = len(type.members) if isinstance(type, Struct) else 0
        return data.get_abi_size(parsed), [data.get_element_offset(parsed, index) for index in range(fields)]


_SPIR_VECTORS = "v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024"
LIKE_THE_HOST = Layout("e-i64:64-i128:128-n8:16:32:64")
LAYOUTS = (
    Layout(f"e-i64:64-{_SPIR_VECTORS}-n8:16:32:64-G1"),
    Layout("e-i64:32-f64:32-v64:32-v128:32-v256:32-n8:16:32"),
    LIKE_THE_HOST,
    Layout("e-i16:32-i32:64-i64:64-f16:32-f32:64-v16:8-v32:8-v96:32-v128:256-a:64"),
    Layout(f"e-i64:64-{_SPIR_VECTORS}-G1"),  # no native widths, so the optimizer makes odd integers
    Layout("e-i16:8-i32:8-i64:8-i128:16-f32:16-f64:8-p1:64:32-v64:8-v128:8-a:16"),
)
SEEDS_FOR_EACH_LAYOUT = 50


def layout_of(seed: int) -> Layout:
    """Neighbouring seeds share a layout, so that they can share a module."""
    return LAYOUTS[seed // SEEDS_FOR_EACH_LAYOUT % len(LAYOUTS)]
