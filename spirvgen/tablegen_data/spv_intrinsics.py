"""The `llvm.spv.*` intrinsics that compute kernels use. `c_library.py` says what a row holds."""

from typing import Final

from spirvgen.tablegen_data.c_library import Row

INTRINSICS: Final[tuple[Row, ...]] = (
    ("thread.id", "i:i", "cl.get_global_id(a)"),
    ("thread.id.in.group", "i:i", "cl.get_local_id(a)"),
    ("flattened.thread.id.in.group", "i:", "cl.get_local_linear_id()"),
    ("group.id", "i:i", "cl.get_group_id(a)"),
    ("num.workgroups", "i:i", "cl.get_num_groups(a)"),
    ("workgroup.size", "i:i", "cl.get_local_size(a)"),
    ("global.size", "i:i", "cl.get_global_size(a)"),
    ("global.offset", "i:i", "cl.get_global_offset(a)"),
    ("subgroup.size wave.get.lane.count", "i:", "builtin_variable('SubgroupSize')"),
    ("subgroup.max.size", "i:", "builtin_variable('SubgroupMaxSize')"),
    ("subgroup.id", "i:", "builtin_variable('SubgroupId')"),
    ("subgroup.local.invocation.id", "i:", "builtin_variable('SubgroupLocalInvocationId')"),
    ("num.subgroups", "i:", "builtin_variable('NumSubgroups')"),
    ("generic.cast.to.ptr.explicit", "p:p", "narrowed(a)"),
    ("group.memory.barrier.with.group.sync", "v:", "barrier('Workgroup')"),
    ("wave.ballot", "i:i", "subgroup_ballot(a)"),
    ("wave.all", "i:i", "count_in_subgroup(a == 0) == 0"),
    ("wave.any", "i:i", "count_in_subgroup(a) != 0"),
    ("wave.is.first.lane", "i:", "builtin_variable('SubgroupLocalInvocationId') == first_lane()"),
    ("wave.active.countbits", "i:i", "count_in_subgroup(a)"),
    ("wave.readlane", "i:ii|f:fi", "read_lane(a, b)"),
    *(
        (f"wave.reduce.{name}", "i:i|f:f", f"reduce_subgroup('{name}', a)")
        for name in ("sum", "min", "max", "umin", "umax")
    ),
)
