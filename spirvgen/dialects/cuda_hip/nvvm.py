"""NVVM's intrinsics and the functions of libdevice, without their prefixes and type suffixes."""

import math
from collections.abc import Iterator
from functools import partial
from itertools import product
from typing import Final

from spirvgen.dialects.call import Call
from spirvgen.dialects.cuda_hip import arithmetic, synchronization, warps
from spirvgen.dialects.cuda_hip.arithmetic import exponent, to_float, to_integer, unsigned64
from spirvgen.dialects.cuda_hip.c_library import DEVICE_MATH, EXTREMA, ROUNDED
from spirvgen.dialects.cuda_hip.formulas import Row, ocl, row
from spirvgen.dialects.cuda_hip.launch import dynamic_shared_size, query, reflect
from spirvgen.dialects.cuda_hip.synchronization import atomic, counted_barrier
from spirvgen.dialects.cuda_hip.warps import lane, ptx_shuffle, ptx_vote
from spirvgen.ir.constants import i32
from spirvgen.ir.terms import Term
from spirvgen.ir.types import DOUBLE, FLOAT, HALF, I64, VOID
from spirvgen.ir.values import Value

_REGISTERS: Final = {"tid": "local_id", "ntid": "local_size", "ctaid": "group_id", "nctaid": "num_groups"}
_SHUFFLES: Final = ("idx", "up", "down", "bfly")  # these two in the order of NVVM's numbers for them
_VOTES: Final = ("all", "any", "uni", "ballot")
_ATOMICS: Final = {
    **{f"{op}.gen.i": op for op in ("add", "and", "or", "xor", "min", "max")},
    **{"add.gen.f": "fadd", "exch.gen.i": "xchg", "inc.gen.i": "uinc_wrap", "dec.gen.i": "udec_wrap"},
}
_ATOMIC_SCOPES: Final = {"cta": "block", "sys": "system"}
_BARRIER_RESULTS: Final = {
    "popc": synchronization.count_in_group,
    "or": synchronization.any_in_group,
    "and": synchronization.all_in_group,
}
_DIRECTED: Final = {**dict.fromkeys(ROUNDED, "f:ff"), "rcp": "f:f", "sqrt": "f:f", "fma": "f:fff"}


def _conversions(floats: str, integers: str, separator: str, modes: str) -> Iterator[Row]:
    """Both libraries have these, in their own spellings."""
    single, double = floats.split()
    for suffix, mode in zip(modes.split(), ("RTE", "RTZ", "RTP", "RTN"), strict=True):
        yield row(f"{double}2{single}{separator}{suffix}", "f:f", partial(to_float, op="fptrunc", mode=mode))
        for real, integer in product((single, double), integers.split()):
            sign = "u" if integer[0] == "u" else "s"
            yield row(f"{real}2{integer}{separator}{suffix}", "i:f", partial(to_integer, sign=sign, mode=mode))
            yield row(f"{integer}2{real}{separator}{suffix}", "f:i", partial(to_float, op=f"{sign}itofp", mode=mode))


def _directed(name: str, modes: str) -> Iterator[Row]:
    """The arithmetic that rounds toward zero, up and down."""
    for op, signature in _DIRECTED.items():
        for suffix, mode in zip(modes.split(), ("RTZ", "RTP", "RTN"), strict=True):
            yield row(name.format(op, suffix), signature, partial(arithmetic.directed, op=op, mode=mode))


def _shuffles_and_votes(mode: int) -> Iterator[Row]:
    shfl, vote = _SHUFFLES[mode], _VOTES[mode]
    yield row(f"shfl.{shfl}", ".:.iii?", lambda call, *x: ptx_shuffle(call, None, _word(call, mode), *x[:3]))
    yield row(f"shfl.sync.{shfl}", ".:i.ii", lambda call, mask, *x: ptx_shuffle(call, mask, _word(call, mode), *x))
    yield row(f"vote.{vote}", "i:i", lambda call, a: ptx_vote(call, None, _word(call, mode), a))
    yield row(f"vote.{vote}.sync", "i:ii", lambda call, members, a: ptx_vote(call, members, _word(call, mode), a))


def _word(call: Call, number: int) -> Term:
    return Term(call.builder, i32(number))


def _sad(_: Call, a: Term, b: Term, c: Term, sign: str) -> Term:
    return a.apply(f"llvm.{sign}max", b) - a.apply(f"llvm.{sign}min", b) + c


def _joined(_: Call, high: Term, low: Term) -> Term:
    return (unsigned64(high) << 32 | unsigned64(low)).cast("bitcast", DOUBLE)


def _atomic_extremum(call: Call, pointer: Term, a: Term, operation: str, neutral: float) -> Value:
    """A NaN in memory stays, and one that is given changes nothing."""
    return atomic(call, pointer, a.unless(a.is_nan, neutral), operation=operation)


_INTRINSICS: Final = (
    # Ids and sizes
    *(
        row(f"read.ptx.sreg.{register}.{axis}", "i:", query(f"get_{function}", dimension))
        for register, function in _REGISTERS.items()
        for dimension, axis in enumerate("xyz")
    ),
    row("read.ptx.sreg.dynamic_smem_size", "i:", dynamic_shared_size),
    row("reflect", "i:p", reflect),
    # Barriers, fences and atomics
    row("barrier0 barrier.cta.sync.all barrier.cta.sync.aligned.all", "v:i?", synchronization.block_barrier),
    row("barrier.cta.sync.count barrier.cta.sync.aligned.count", "v:ii", partial(counted_barrier, op="block.wait")),
    row(
        "barrier.cta.arrive.count barrier.cta.arrive.aligned.count", "v:ii", partial(counted_barrier, op="block.arrive")
    ),
    row("exit", "v:", lambda call: call.builder.op("block.exit", VOID)),
    *(row(f"barrier0.{name}", "i:i", formula) for name, formula in _BARRIER_RESULTS.items()),
    *(
        row(f"barrier.cta.red.{name}.all barrier.cta.red.{name}.aligned.all", "i:ii", formula)
        for name, formula in _BARRIER_RESULTS.items()
    ),
    row("membar.cta", "v:", partial(synchronization.fence, scope="block")),
    row("membar.gl", "v:", partial(synchronization.fence, scope="device")),
    row("membar.sys", "v:", partial(synchronization.fence, scope="system")),
    *(
        row(f"atomic.{name}.{suffix}", "i:pi|f:pf", partial(atomic, operation=operation, scope=scope))
        for name, operation in _ATOMICS.items()
        for suffix, scope in _ATOMIC_SCOPES.items()
    ),
    *(
        row(f"atomic.cas.gen.i.{suffix}", "i:pii", partial(atomic, operation="cmpxchg", scope=scope))
        for suffix, scope in _ATOMIC_SCOPES.items()
    ),
    row("isspacep.global", "i:p", partial(synchronization.lies_in, storage="CrossWorkgroup")),
    row("isspacep.shared", "i:p", partial(synchronization.lies_in, storage="Workgroup")),
    row("isspacep.local", "i:p", partial(synchronization.lies_in, storage="Function")),
    row("ldu.global ldu.global.i ldu.global.p", ".:pi", synchronization.load),
    row("nanosleep", "v:i", lambda *_: None),  # it may sleep for no time at all
    # Warps
    row("read.ptx.sreg.warpsize", "i:", lambda _: 32),
    row("read.ptx.sreg.laneid", "i:", lane),
    row("read.ptx.sreg.warpid", "i:", partial(lane, op="warp.index")),
    row("read.ptx.sreg.lanemask.eq", "i:", lambda call: 1 << lane(call)),
    row("read.ptx.sreg.lanemask.lt", "i:", lambda call: (1 << lane(call)) - 1),
    row("read.ptx.sreg.lanemask.le", "i:", lambda call: (2 << lane(call)) - 1),
    row("read.ptx.sreg.lanemask.ge", "i:", lambda call: -1 << lane(call)),
    row("read.ptx.sreg.lanemask.gt", "i:", lambda call: -2 << lane(call)),
    row("bar.warp.sync", "v:i", warps.sync),
    row("activemask", "i:", warps.active_mask),
    *(one for mode in range(4) for one in _shuffles_and_votes(mode)),
    row("shfl.sync", "x:iiiii", lambda call, *terms: ptx_shuffle(call, *terms)),
    row("vote.sync", "x:iii", ptx_vote),
    row("match.any.sync", "i:ii", warps.matching),
    row("match.all.sync", "x:ii", warps.all_matching),
    *(row(f"redux.sync.{name}", "i:ii", partial(warps.reduce_lanes, op=op)) for name, op in warps.REDUCTIONS.items()),
    # Arithmetic
    row("ceil floor trunc", "f:f", "ocl.{name}"),
    row("fabs", "f:f", "llvm.fabs"),
    *EXTREMA,
    row("round", "f:f", "ocl.rint"),
    row("saturate", "f:f", arithmetic.saturated),
    row("sin.approx", "f:f", "ocl.sin"),
    row("cos.approx", "f:f", "ocl.cos"),
    row("tanh.approx", "f:f", "ocl.tanh"),
    row("ex2.approx", "f:f", "ocl.exp2"),
    row("lg2.approx", "f:f", "ocl.log2"),
    row("rsqrt.approx", "f:f", "ocl.rsqrt"),
    row("sqrt", "f:f", arithmetic.root),
    row("sqrt.approx", "f:f", "ocl.sqrt"),
    row("sqrt.rn", "f:f", "ieee.sqrt"),
    row("rcp.approx", "f:f", lambda _, a: 1 / a),
    row("rcp.rn", "f:f", lambda _, a: a.like(1).apply("ieee.fdiv", a)),
    row("div.approx div.full", "f:ff", "fdiv"),
    *(row(f"{name}.rn", "f:ff", op) for name, op in ROUNDED.items()),
    row("fma.rn", "f:fff", "ocl.fma"),
    *_directed("{0}.{1}.f {0}.{1}.ftz.f", "rz rp rm"),
    row("mulhi.s mulhi.i mulhi.ll", "i:ii", "ocl.s_mul_hi"),
    row("mulhi.us mulhi.ui mulhi.ull", "i:ii", "ocl.u_mul_hi"),
    row("mul24.i", "i:ii", lambda _, a, b: (a << 8 >> 8) * (b << 8 >> 8)),
    row("mul24.ui", "i:ii", lambda _, a, b: (a & 0xFFFFFF) * (b & 0xFFFFFF)),
    row("sad.s sad.i sad.ll", "i:iii", partial(_sad, sign="s")),
    row("sad.us sad.ui sad.ull", "i:iii", partial(_sad, sign="u")),
    row("prmt", "i:iii", arithmetic.permute_bytes),
    *(row(f"idp4a.{x}.{y}", "i:iii", partial(arithmetic.dot_bytes, signs=x + y)) for x in "su" for y in "su"),
    # Conversions
    *_conversions("f d", "i ui ll ull", ".", "rn rz rp rm"),
    row("d2i.lo", "i:f", lambda _, a: a.cast("bitcast", I64)),
    row("d2i.hi", "i:f", lambda _, a: a.cast("bitcast", I64).shifted_down(32)),
    row("lohi.i2d", "f:ii", lambda call, low, high: _joined(call, high, low)),
)

_LIBDEVICE: Final = (
    *DEVICE_MATH,
    row("ilogb", "i:f", lambda _, a: exponent(a, -0x80000000, -0x80000000)),
    row("llrint", "i:f", partial(to_integer, sign="s", mode="RTE")),
    row("llround", "i:f", partial(to_integer, sign="s", mode="away")),
    *(row(f"fast_{name}", "f:f", f"ocl.{name}") for name in ("cos", "sin", "tan", "tanh", "exp", "exp10")),
    *(row(f"fast_{name}", "f:f", f"ocl.{name}") for name in ("log", "log2", "log10")),
    row("fast_pow", "f:ff", lambda _, a, b: ocl("exp2", b * ocl("log2", a))),  # so a negative base gives NaN
    row("fast_fdivide", "f:ff", "fdiv"),
    row("fast_sincos", "v:fpp", synchronization.store_sine_and_cosine),
    row("sincospi", "v:fpp", partial(synchronization.store_sine_and_cosine, unit="pi")),
    row("saturate", "f:f", arithmetic.saturated),
    *(row(f"f{name}_rn d{name}_rn", "f:ff", op) for name, op in ROUNDED.items()),
    row("fma_rn fmaf_rn fmaf_ieee_rn", "f:fff", "ocl.fma"),
    row("frcp_rn drcp_rn", "f:f", lambda _, a: a.like(1).apply("ieee.fdiv", a)),
    row("fsqrt_rn dsqrt_rn", "f:f", "ieee.sqrt"),
    *_directed("f{0}_{1} {0}f_{1}", "rz ru rd"),
    # This rounds twice, but is right for every float.
    row("frsqrt_rn", "f:f", lambda _, a: (1 / ocl("sqrt", a.cast("fpext", DOUBLE))).cast("fptrunc", FLOAT)),
    # Integers
    row("min llmin", "i:ii", "llvm.smin"),
    row("max llmax", "i:ii", "llvm.smax"),
    row("umin ullmin", "i:ii", "llvm.umin"),
    row("umax ullmax", "i:ii", "llvm.umax"),
    row("brev brevll", "i:i", "llvm.bitreverse"),
    row("clz clzll", "i:i", "ocl.clz"),
    row("popc popcll", "i:i", "ocl.popcount"),
    row("hadd rhadd", "i:ii", "ocl.s_{name}"),
    row("uhadd", "i:ii", "ocl.u_hadd"),
    row("urhadd", "i:ii", "ocl.u_rhadd"),
    row("mulhi mul64hi", "i:ii", "ocl.s_mul_hi"),
    row("umulhi umul64hi", "i:ii", "ocl.u_mul_hi"),
    row("mul24", "i:ii", lambda _, a, b: (a << 8 >> 8) * (b << 8 >> 8)),
    row("umul24", "i:ii", lambda _, a, b: (a & 0xFFFFFF) * (b & 0xFFFFFF)),
    row("sad", "i:iii", partial(_sad, sign="s")),
    row("usad", "i:iii", partial(_sad, sign="u")),
    row("byte_perm", "i:iii", lambda call, a, b, c: arithmetic.permute_bytes(call, a, b, c & 0x7777)),
    # Conversions
    *_conversions("float double", "int uint ll ull", "_", "rn rz ru rd"),
    row("float_as_int float_as_uint double_as_longlong", "i:f", lambda call, a: a.cast("bitcast", call.type)),
    row("int_as_float uint_as_float longlong_as_double", "f:i", lambda call, a: a.cast("bitcast", call.type)),
    row("double2loint", "i:f", lambda _, a: a.cast("bitcast", I64)),
    row("double2hiint", "i:f", lambda _, a: a.cast("bitcast", I64).shifted_down(32)),
    row("hiloint2double", "f:ii", _joined),
    row("float2half_rn", "i:f", lambda _, a: a.cast("fptrunc", HALF).bits),
    row("half2float", "f:i", lambda _, a: a.cast("bitcast", HALF).cast("fpext", FLOAT)),
)

# Numba leaves these declared, and pastes in their definitions only on the way to NVVM.
_NUMBA_ATOMICS: Final = (
    row("i32_cas_hack i64_cas_hack", "i:pii", partial(atomic, operation="cmpxchg")),
    row("u64_inc", "i:pi", partial(atomic, operation="uinc_wrap")),
    row("u64_dec", "i:pi", partial(atomic, operation="udec_wrap")),
    *(row(f"float_{op} double_{op}", "f:pf", partial(atomic, operation=f"f{op}")) for op in ("add", "sub")),
    *(row(f"float_nan{op} double_nan{op}", "f:pf", partial(atomic, operation=f"f{op}")) for op in ("min", "max")),
    row("float_min double_min", "f:pf", partial(_atomic_extremum, operation="fminimum", neutral=math.inf)),
    row("float_max double_max", "f:pf", partial(_atomic_extremum, operation="fmaximum", neutral=-math.inf)),
)
TABLES: dict[str, tuple[Row, ...]] = {
    "llvm.nvvm.": _INTRINSICS,
    "__nv_": _LIBDEVICE,
    "___numba_atomic_": _NUMBA_ATOMICS,
}
