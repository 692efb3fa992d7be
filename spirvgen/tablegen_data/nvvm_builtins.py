"""NVVM's intrinsics and the functions of libdevice, without their prefixes and type suffixes.

`c_library.py` says what a row holds.
"""

from typing import Final

from spirvgen.tablegen_data.c_library import DEVICE_MATH, EXTREMA, ROUNDED, Row

_REGISTERS: Final = {"tid": "local_id", "ntid": "local_size", "ctaid": "group_id", "nctaid": "num_groups"}
_LANE_MASKS: Final = {
    "eq": "1 << lane()",
    "lt": "(1 << lane()) - 1",
    "le": "(2 << lane()) - 1",
    "ge": "-1 << lane()",
    "gt": "-2 << lane()",
}
_SHUFFLES: Final = ("idx", "up", "down", "bfly")  # these two in the order of NVVM's numbers for them
_VOTES: Final = ("all", "any", "uni", "ballot")
_REDUCTIONS: Final = {
    **{op: op for op in ("add", "and", "or", "xor")},
    **{"min": "llvm.smin", "max": "llvm.smax", "umin": "llvm.umin", "umax": "llvm.umax"},
}
_ATOMICS: Final = {
    **{f"{op}.gen.i": op for op in ("add", "and", "or", "xor", "min", "max")},
    **{"add.gen.f": "fadd", "exch.gen.i": "xchg", "inc.gen.i": "uinc_wrap", "dec.gen.i": "udec_wrap"},
}
_ATOMIC_SCOPES: Final = {"cta": "block", "sys": "system"}
_BARRIER_RESULTS: Final = {
    "popc": "count_in_group({0})",
    "or": "count_in_group({0}) != 0",
    "and": "count_in_group({0} == 0) == 0",
}
_DIRECTED: Final = {
    **{name: ("f:ff", f"'f{name}', a, b") for name in ROUNDED},
    "rcp": ("f:f", "'fdiv', 1.0, a"),
    "sqrt": ("f:f", "'ocl.sqrt', a"),
    "fma": ("f:fff", "'ocl.fma', a, b, c"),
}
_MUL24: Final = "ashr(a << 8, 8) * ashr(b << 8, 8)"
_UMUL24: Final = "(a & 0xFFFFFF) * (b & 0xFFFFFF)"
_HIGH_WORD: Final = "bitcast(a, i64) >> 32"


def _conversions(floats: str, integers: str, separator: str, modes: str) -> list[Row]:
    """Both libraries have these, in their own spellings."""
    rows = []
    single, double = floats.split()
    directions = (("RTE", "rint"), ("RTZ", "trunc"), ("RTP", "ceil"), ("RTN", "floor"))
    for mode, (rounding, function) in zip(modes.split(), directions, strict=True):
        rows.append((f"{double}2{single}{separator}{mode}", "f:f", f"rounded('{rounding}', fptrunc(a, float))"))
        for real in (single, double):
            for integer in integers.split():
                sign = "u" if integer[0] == "u" else "s"
                rows += [
                    (f"{real}2{integer}{separator}{mode}", "i:f", f"converted('{sign}', ocl.{function}(a))"),
                    (f"{integer}2{real}{separator}{mode}", "f:i", f"rounded('{rounding}', {sign}itofp(a, result))"),
                ]
    return rows


def _directed(name: str, modes: str) -> list[Row]:
    """The arithmetic that rounds toward zero, up and down."""
    return [
        (name.format(op, mode), signature, f"directed('{rounding}', {operands})")
        for op, (signature, operands) in _DIRECTED.items()
        for mode, rounding in zip(modes.split(), ("RTZ", "RTP", "RTN"), strict=True)
    ]


INTRINSICS: Final[tuple[Row, ...]] = (
    # Ids and sizes
    *(
        (f"read.ptx.sreg.{register}.{axis}", "i:", f"cl.get_{function}({dimension})")
        for register, function in _REGISTERS.items()
        for dimension, axis in enumerate("xyz")
    ),
    ("read.ptx.sreg.dynamic_smem_size", "i:", "dynamic_shared_size()"),
    ("reflect", "i:p", "reflect(a)"),
    # Barriers, fences and atomics
    ("barrier0 barrier.cta.sync.all barrier.cta.sync.aligned.all", "v:i?", "barrier('Workgroup')"),
    *((f"barrier0.{name}", "i:i", formula.format("a")) for name, formula in _BARRIER_RESULTS.items()),
    *(
        (f"barrier.cta.red.{name}.all barrier.cta.red.{name}.aligned.all", "i:ii", formula.format("b"))
        for name, formula in _BARRIER_RESULTS.items()
    ),
    ("membar.cta", "v:", "fence('block')"),
    ("membar.gl", "v:", "fence('device')"),
    ("membar.sys", "v:", "fence('system')"),
    *(
        (f"atomic.{name}.{suffix}", "i:pi|f:pf", f"atomic('{operation}', '{scope}', a, b)")
        for name, operation in _ATOMICS.items()
        for suffix, scope in _ATOMIC_SCOPES.items()
    ),
    *(
        (f"atomic.cas.gen.i.{suffix}", "i:pii", f"atomic('cmpxchg', '{scope}', a, b, c)")
        for suffix, scope in _ATOMIC_SCOPES.items()
    ),
    ("isspacep.global", "i:p", "lies_in('CrossWorkgroup', a)"),
    ("isspacep.shared", "i:p", "lies_in('Workgroup', a)"),
    ("isspacep.local", "i:p", "lies_in('Function', a)"),
    ("ldu.global ldu.global.i ldu.global.p", ".:pi", "load(a)"),
    ("nanosleep", "v:i", "()"),  # it may sleep for no time at all
    # Warps
    ("read.ptx.sreg.warpsize", "i:", "32"),
    ("read.ptx.sreg.laneid", "i:", "lane()"),
    ("read.ptx.sreg.warpid", "i:", "width(), builtin_variable('SubgroupId')"),
    *((f"read.ptx.sreg.lanemask.{name}", "i:", formula) for name, formula in _LANE_MASKS.items()),
    ("bar.warp.sync", "v:i", "width(), barrier('Subgroup')"),
    ("activemask", "i:", "ballot(1)"),
    *((f"shfl.{name}", ".:.iii?", f"ptx_shuffle({mode}, a, b, c)") for mode, name in enumerate(_SHUFFLES)),
    *((f"shfl.sync.{name}", ".:i.ii", f"ptx_shuffle({mode}, b, c, d)") for mode, name in enumerate(_SHUFFLES)),
    ("shfl.sync", "x:iiiii", "ptx_shuffle(b, c, d, e)"),
    *((f"vote.{name}", "i:i", f"ptx_vote({mode}, -1, a)") for mode, name in enumerate(_VOTES)),
    *((f"vote.{name}.sync", "i:ii", f"ptx_vote({mode}, a, b)") for mode, name in enumerate(_VOTES)),
    ("vote.sync", "x:iii", "ptx_vote(b, a, c)"),
    ("match.any.sync", "i:ii", "matching(b) & a"),
    ("match.all.sync", "x:ii", "all_matching(a, b)"),
    *((f"redux.sync.{name}", "i:ii", f"reduce_lanes('{op}', a, b)") for name, op in _REDUCTIONS.items()),
    # Arithmetic
    ("ceil floor trunc", "f:f", "ocl.{name}(a)"),
    ("fabs", "f:f", "llvm.fabs(a)"),
    *EXTREMA,
    ("round", "f:f", "ocl.rint(a)"),
    ("saturate", "f:f", "saturated(a)"),
    ("sin.approx", "f:f", "ocl.sin(a)"),
    ("cos.approx", "f:f", "ocl.cos(a)"),
    ("tanh.approx", "f:f", "ocl.tanh(a)"),
    ("ex2.approx", "f:f", "ocl.exp2(a)"),
    ("lg2.approx", "f:f", "ocl.log2(a)"),
    ("rsqrt.approx", "f:f", "ocl.rsqrt(a)"),
    ("sqrt", "f:f", "root(a)"),
    ("sqrt.approx", "f:f", "ocl.sqrt(a)"),
    ("sqrt.rn", "f:f", "ieee.sqrt(a)"),
    ("rcp.approx", "f:f", "1 / a"),
    ("rcp.rn", "f:f", "ieee.fdiv(1, a)"),
    ("div.approx div.full", "f:ff", "a / b"),
    *((f"{name}.rn", "f:ff", formula) for name, formula in ROUNDED.items()),
    ("fma.rn", "f:fff", "ocl.fma(a, b, c)"),
    *_directed("{0}.{1}.f {0}.{1}.ftz.f", "rz rp rm"),
    ("mulhi.s mulhi.i mulhi.ll", "i:ii", "ocl.s_mul_hi(a, b)"),
    ("mulhi.us mulhi.ui mulhi.ull", "i:ii", "ocl.u_mul_hi(a, b)"),
    ("mul24.i", "i:ii", _MUL24),
    ("mul24.ui", "i:ii", _UMUL24),
    ("sad.s sad.i sad.ll", "i:iii", "llvm.smax(a, b) - llvm.smin(a, b) + c"),
    ("sad.us sad.ui sad.ull", "i:iii", "llvm.umax(a, b) - llvm.umin(a, b) + c"),
    ("prmt", "i:iii", "permute_bytes(a, b, c)"),
    *((f"idp4a.{x}.{y}", "i:iii", f"dot_bytes('{x}{y}', a, b) + c") for x in "su" for y in "su"),
    # Conversions
    *_conversions("f d", "i ui ll ull", ".", "rn rz rp rm"),
    ("d2i.lo", "i:f", "bitcast(a, i64)"),
    ("d2i.hi", "i:f", _HIGH_WORD),
    ("lohi.i2d", "f:ii", "bitcast(zext(b, i64) << 32 | zext(a, i64), double)"),
)

LIBDEVICE: Final[tuple[Row, ...]] = (
    *DEVICE_MATH,
    ("ilogb", "i:f", "exponent(a, -0x80000000, -0x80000000)"),
    ("llrint", "i:f", "converted('s', ocl.rint(a))"),
    ("llround", "i:f", "converted('s', ocl.round(a))"),
    *((f"fast_{name}", "f:f", f"ocl.{name}(a)") for name in ("cos", "sin", "tan", "tanh", "exp", "exp10")),
    *((f"fast_{name}", "f:f", f"ocl.{name}(a)") for name in ("log", "log2", "log10")),
    ("fast_pow", "f:ff", "ocl.exp2(b * ocl.log2(a))"),  # so a negative base gives NaN
    ("fast_fdivide", "f:ff", "a / b"),
    ("fast_sincos", "v:fpp", "store(ocl.sin(a), b), store(ocl.cos(a), c)"),
    ("sincospi", "v:fpp", "store(ocl.sinpi(a), b), store(ocl.cospi(a), c)"),
    ("saturate", "f:f", "saturated(a)"),
    *((f"f{name}_rn d{name}_rn", "f:ff", formula) for name, formula in ROUNDED.items()),
    ("fma_rn fmaf_rn fmaf_ieee_rn", "f:fff", "ocl.fma(a, b, c)"),
    ("frcp_rn drcp_rn", "f:f", "ieee.fdiv(1, a)"),
    ("fsqrt_rn dsqrt_rn", "f:f", "ieee.sqrt(a)"),
    *_directed("f{0}_{1} {0}f_{1}", "rz ru rd"),
    (
        "frsqrt_rn",
        "f:f",
        "fptrunc(1 / ocl.sqrt(fpext(a, double)), float)",
    ),  # rounds twice, but is right for every float
    # Integers
    ("min llmin", "i:ii", "llvm.smin(a, b)"),
    ("max llmax", "i:ii", "llvm.smax(a, b)"),
    ("umin ullmin", "i:ii", "llvm.umin(a, b)"),
    ("umax ullmax", "i:ii", "llvm.umax(a, b)"),
    ("brev brevll", "i:i", "llvm.bitreverse(a)"),
    ("clz clzll", "i:i", "ocl.clz(a)"),
    ("popc popcll", "i:i", "ocl.popcount(a)"),
    ("hadd rhadd", "i:ii", "ocl.s_{name}(a, b)"),
    ("uhadd", "i:ii", "ocl.u_hadd(a, b)"),
    ("urhadd", "i:ii", "ocl.u_rhadd(a, b)"),
    ("mulhi mul64hi", "i:ii", "ocl.s_mul_hi(a, b)"),
    ("umulhi umul64hi", "i:ii", "ocl.u_mul_hi(a, b)"),
    ("mul24", "i:ii", _MUL24),
    ("umul24", "i:ii", _UMUL24),
    ("sad", "i:iii", "llvm.smax(a, b) - llvm.smin(a, b) + c"),
    ("usad", "i:iii", "llvm.umax(a, b) - llvm.umin(a, b) + c"),
    ("byte_perm", "i:iii", "permute_bytes(a, b, c & 0x7777)"),
    # Conversions
    *_conversions("float double", "int uint ll ull", "_", "rn rz ru rd"),
    ("float_as_int float_as_uint double_as_longlong", "i:f", "bitcast(a, result)"),
    ("int_as_float uint_as_float longlong_as_double", "f:i", "bitcast(a, result)"),
    ("double2loint", "i:f", "bitcast(a, i64)"),
    ("double2hiint", "i:f", _HIGH_WORD),
    ("hiloint2double", "f:ii", "bitcast(zext(a, i64) << 32 | zext(b, i64), double)"),
    ("float2half_rn", "i:f", "bitcast(fptrunc(a, half), i16)"),
    ("half2float", "f:i", "fpext(bitcast(a, half), float)"),
)

# Numba leaves these declared, and pastes in their definitions only on the way to NVVM.
NUMBA_ATOMICS: Final[tuple[Row, ...]] = (
    ("i32_cas_hack i64_cas_hack", "i:pii", "atomic('cmpxchg', 'device', a, b, c)"),
    ("u64_inc", "i:pi", "atomic('uinc_wrap', 'device', a, b)"),
    ("u64_dec", "i:pi", "atomic('udec_wrap', 'device', a, b)"),
    *((f"float_{op} double_{op}", "f:pf", f"atomic('f{op}', 'device', a, b)") for op in ("add", "sub")),
    *((f"float_nan{op} double_nan{op}", "f:pf", f"atomic('f{op}', 'device', a, b)") for op in ("min", "max")),
    # A NaN in memory stays, and one that is given changes nothing. 1e999 is infinity.
    ("float_min double_min", "f:pf", "atomic('fminimum', 'device', a, 1e999 if uno(b, b) else b)"),
    ("float_max double_max", "f:pf", "atomic('fmaximum', 'device', a, -1e999 if uno(b, b) else b)"),
)
