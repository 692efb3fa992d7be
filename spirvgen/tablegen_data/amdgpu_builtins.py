"""AMDGPU's intrinsics and the functions of its device libraries, without their prefixes and type suffixes.

`c_library.py` says what a row holds.
"""

from typing import Final

from spirvgen.tablegen_data.c_library import DEVICE_MATH, ROUNDED, Row

_LANES_BELOW: Final = "((1 << zext(lane(), i64)) - 1)"
_MUL24: Final = "sext(ashr(a << 8, 8), result) * sext(ashr(b << 8, 8), result)"
_UMUL24: Final = "zext(a & 0xFFFFFF, result) * zext(b & 0xFFFFFF, result)"
_REDUCTIONS: Final = {
    **{op: op for op in ("add", "and", "or", "xor")},
    **{"min": "llvm.smin", "max": "llvm.smax", "umin": "llvm.umin", "umax": "llvm.umax"},
}

INTRINSICS: Final[tuple[Row, ...]] = (
    # Ids and sizes
    *((f"workitem.id.{axis}", "i:", f"cl.get_local_id({dimension})") for dimension, axis in enumerate("xyz")),
    *((f"workgroup.id.{axis}", "i:", f"cl.get_group_id({dimension})") for dimension, axis in enumerate("xyz")),
    ("dispatch.ptr implicitarg.ptr", "p:", "packet()"),
    # Memory, and hints to the scheduler
    ("s.barrier", "v:", "barrier('Workgroup')"),
    ("wave.barrier", "v:", "width(), barrier('Subgroup')"),
    ("sched.barrier sched.group.barrier iglp.opt s.setprio s.sleep s.nop", "v:i*", "()"),
    ("is.shared", "i:p", "lies_in('Workgroup', a)"),
    ("is.private", "i:p", "lies_in('Function', a)"),
    # Wavefronts
    ("wavefrontsize", "i:", "width()"),
    ("ballot", "i:i", "ballot(a)"),
    ("icmp", "i:iii", "ballot(compare(a, b, c))"),
    ("mbcnt.lo", "i:ii", f"ocl.popcount(a & trunc({_LANES_BELOW}, i32)) + b"),
    ("mbcnt.hi", "i:ii", f"ocl.popcount(a & trunc({_LANES_BELOW} >> 32, i32)) + b"),
    ("ds.bpermute", "i:ii", "shuffle(b, a >> 2)"),
    ("readlane wave.shuffle", "i:ii|f:fi|p:pi", "shuffle(a, b)"),
    ("readfirstlane", "i:i|f:f|p:p", "shuffle(a, trunc(llvm.cttz(ballot(1)), i32))"),
    *((f"wave.reduce.{name}", "i:ii", f"reduce_lanes('{op}', a, ballot(1))") for name, op in _REDUCTIONS.items()),
    # Arithmetic
    ("sqrt tanh", "f:f", "ocl.{name}(a)"),
    ("exp2", "f:f", "flushed_if_single(ocl.exp2(a))"),
    ("log", "f:f", "ocl.log2(flushed_if_single(a))"),
    ("sin cos", "f:f", "ocl.{name}pi((a - ocl.trunc(a)) * 2) + 0"),  # of whole turns; a zero is positive
    ("rcp", "f:f", "1 / a"),
    ("rsq", "f:f", "ocl.rsqrt(a)"),
    ("fract", "f:f", "llvm.minimum(a - ocl.floor(a), below_one())"),
    ("fdiv.fast", "f:ff", "a / b"),
    ("fmed3", "f:fff", "median(a, b, c)"),
    ("mul.i24", "i:ii", _MUL24),
    ("mul.u24", "i:ii", _UMUL24),
    ("alignbyte", "i:iii", "llvm.fshr(a, b, c << 3)"),
)

OCML: Final[tuple[Row, ...]] = (
    *DEVICE_MATH,
    *(
        (f"native_{name}", "f:f", f"ocl.{name}(a)")
        for name in ("cos", "sin", "exp", "exp2", "exp10", "log", "log2", "log10", "rsqrt", "sqrt")
    ),
    ("native_recip", "f:f", "1 / a"),
    ("maxmag minmag", "f:ff", "ocl.{name}(a, b)"),
    ("max min", "f:ff", "ocl.f{name}(a, b)"),
    ("mad fmuladd fma_rte", "f:fff", "ocl.fma(a, b, c)"),
    ("rootn", "f:fi", "ocl.rootn(a, b)"),
    ("fract sincos", "f:fp", "ocl.{name}(a, b)"),
    ("sincospi", "f:fp", "store(ocl.cospi(a), b), ocl.sinpi(a)"),
    ("isnormal", "i:f", "spirv.IsNormal(a, i1)"),
    *((f"{name}_rte", "f:ff", formula) for name, formula in ROUNDED.items()),
    ("sqrt_rte", "f:f", "ieee.sqrt(a)"),
)

OCKL: Final[tuple[Row, ...]] = (
    (
        "get_global_id get_local_id get_group_id get_global_offset get_global_size get_local_size "
        "get_enqueued_local_size get_num_groups",
        "i:i",
        "cl.{name}(a)",
    ),
    ("get_work_dim", "i:", "cl.get_work_dim()"),
    ("get_global_linear_id get_local_linear_id", "i:", "cl.{name}()"),
    ("wgred_add_i32", "i:i", "add_in_group(a)"),
    ("wgred_or_i32", "i:i", "count_in_group(a) != 0"),
    ("wgred_and_i32", "i:i", "count_in_group(a == 0) == 0"),
    ("printf_begin", "i:i", "0"),
    ("fprintf_stderr_begin fprintf_stdout_begin", "i:", "0"),
    ("printf_append_string_n fprintf_append_string_n", "i:ipii", "append_string(a, b, d)"),
    ("printf_append_args fprintf_append_args", "i:i{10}", "append_numbers(a, b)"),
    ("lane_u32", "i:", "lane()"),
    ("activelane_u32", "i:", f"ocl.popcount(zext(ballot(1), i64) & {_LANES_BELOW})"),
    ("wfany_i32", "i:i", "ballot(a) != 0"),
    ("wfall_i32", "i:i", "ballot(a == 0) == 0"),
    ("clz_u8 clz_u16 clz_u32 clz_u64", "i:i", "ocl.clz(a)"),
    ("ctz_u8 ctz_u16 ctz_u32 ctz_u64", "i:i", "llvm.cttz(a)"),
    ("popcount_u32 popcount_u64", "i:i", "ocl.popcount(a)"),
    ("mul_hi_i32 mul_hi_i64", "i:ii", "ocl.s_mul_hi(a, b)"),
    ("mul_hi_u32 mul_hi_u64", "i:ii", "ocl.u_mul_hi(a, b)"),
    ("mul24_i32", "i:ii", _MUL24),
    ("mul24_u32", "i:ii", _UMUL24),
)
