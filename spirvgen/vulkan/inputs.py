"""OpenCL's builtin variables, from Vulkan's and from hidden arguments. Ids and sizes are worked out in 32 bits."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from typing import Final

from spirvgen.diagnostics import unsupported
from spirvgen.expand.expander import Expander
from spirvgen.ir.constants import i32
from spirvgen.ir.kernels import new_builtin
from spirvgen.ir.types import I32, Type, vector_type
from spirvgen.ir.values import Instruction, Value, Variable
from spirvgen.vulkan.builtins.lone_items import has_subgroups

_MASKS: Final = [f"Subgroup{relation}Mask" for relation in ("Eq", "Ge", "Gt", "Le", "Lt")]
# Vulkan's own, with their lengths.
_NATIVE: Final = {
    **dict.fromkeys(["GlobalInvocationId", "LocalInvocationId", "WorkgroupId", "NumWorkgroups"], 3),
    **dict.fromkeys(
        ["LocalInvocationIndex", "SubgroupSize", "NumSubgroups", "SubgroupId", "SubgroupLocalInvocationId"], 1
    ),
    **dict.fromkeys(_MASKS, 4),
}
HIDDEN_ARGUMENT_OF: Final = {
    "GlobalInvocationId": "global_offset",
    "GlobalOffset": "global_offset",
    "WorkDim": "work_dim",
}


class Inputs:
    def __init__(
        self, x: Expander, variables: dict[str, Variable], size: list[Value], hidden: Callable[[str, Type], Value]
    ) -> None:
        self.x = x
        self.variables = variables
        self.size = size
        self.hidden = hidden

    def read(self, name: str, type: Type) -> Value:
        if name not in _DERIVED and name not in _NATIVE:
            raise unsupported(f"the builtin variable {name}")
        return self.x.resize(_DERIVED[name](self) if name in _DERIVED else self.native(name), type)

    def native(self, name: str) -> Value:
        if name in _WITHOUT_SUBGROUPS and not has_subgroups(self.x.job):
            return _WITHOUT_SUBGROUPS[name](self)
        type = vector_type(I32, _NATIVE[name]) if _NATIVE[name] > 1 else I32
        if name not in self.variables:
            self.variables[name] = new_builtin(name, type)
        return self.x.keep(Instruction("load", type, [self.variables[name]]))

    def workgroup_size(self) -> Value:
        return self.x.compose(vector_type(I32, 3), self.size)

    def global_size(self) -> Value:
        return self.x.mul(self.native("NumWorkgroups"), self.workgroup_size())

    def global_offset(self) -> Value:
        return self.hidden("global_offset", vector_type(I32, 3))

    def global_linear_id(self) -> Value:
        x = self.x
        (column, row, layer), (width, height, _) = (
            x.lanes(self.native("GlobalInvocationId")),
            x.lanes(self.global_size()),
        )
        return x.add(x.mul(x.add(x.mul(layer, height), row), width), column)

    def work_dimensions(self) -> Value:
        """Where the host says 0, it is the last dimension that has more than one work-item."""
        x, stated = self.x, self.hidden("work_dim", I32)
        _, height, depth = x.lanes(self.global_size())
        seen = x.select(x.icmp("ne", depth, 1), i32(3), x.select(x.icmp("ne", height, 1), i32(2), 1))
        return x.select(x.icmp("ne", stated, 0), stated, seen)

    def subgroup_size(self) -> Value:
        """Vulkan's is the most there can be, and the last subgroup may have fewer."""
        x, most = self.x, self.native("SubgroupSize")
        left = x.sub(reduce(x.mul, self.size), x.mul(self.native("SubgroupId"), most))
        return x.select(x.icmp("ult", left, most), left, most)


_WITHOUT_SUBGROUPS: Final[dict[str, Callable[[Inputs], Value]]] = {
    "SubgroupSize": lambda _: i32(1),
    "SubgroupLocalInvocationId": lambda _: i32(0),
    "SubgroupId": lambda inputs: inputs.native("LocalInvocationIndex"),
    "NumSubgroups": lambda inputs: reduce(inputs.x.mul, inputs.size),
}
_DERIVED: Final[dict[str, Callable[[Inputs], Value]]] = {
    "GlobalInvocationId": lambda inputs: inputs.x.add(inputs.native("GlobalInvocationId"), inputs.global_offset()),
    "GlobalOffset": Inputs.global_offset,
    "GlobalSize": Inputs.global_size,
    "GlobalLinearId": Inputs.global_linear_id,
    "WorkgroupSize": Inputs.workgroup_size,
    "EnqueuedWorkgroupSize": Inputs.workgroup_size,
    "WorkDim": Inputs.work_dimensions,
    "SubgroupSize": Inputs.subgroup_size,
    "SubgroupMaxSize": lambda inputs: inputs.native("SubgroupSize"),
    "NumEnqueuedSubgroups": lambda inputs: inputs.native("NumSubgroups"),
}
