"""Measure the worst error of each inexact math function on lavapipe: `python -m tools.accuracy.ulp_sweep [NAME ...]`.

Every result is screened against the host's library in a wider type, which also knows the special values. The worst few
are then measured against mpmath. A denormal argument or result may count as zero, as OpenCL allows.
"""

from __future__ import annotations

import argparse
import contextlib
import ctypes.util
import dataclasses
import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple
from unittest import mock

import mpmath
import numpy as np

import spirvgen
from spirvgen.expand.expander import Expander
from spirvgen.expand.library.rules import divide
from spirvgen.ir.terms import Term
from spirvgen.ir.values import Instruction, Value
from spirvgen.vulkan.rules import RULES
from tools import clang
from tools.drivers import ALL_DRIVERS, VULKAN, WEBGPU, Driver, Launch

mp = mpmath.mp.clone()
mp.prec = 200
TYPES: dict[str, Any] = {"half": np.float16, "float": np.float32, "double": np.float64}
_CONFIRMED = 8  # results of each function that mpmath measures
_GROUP = 64
_PI = 4 * np.arctan(np.longdouble(1))


class Function(NamedTuple):
    bound: float  # OpenCL's for float and double, in ulp
    screen: Callable[..., Any]
    exact: Callable[..., Any]
    arguments: str = "a"  # a and b are floats, n is an int


class Worst(NamedTuple):
    ulps: float
    arguments: tuple[float, ...]
    result: float


def _sinpi(a: Any) -> Any:
    size = np.fmod(np.abs(a), 2)
    rest = np.fmod(size, 1)
    return np.sin(_PI * np.minimum(rest, 1 - rest)) * np.where(size > 1, -1, 1) * np.copysign(1, a)


def _cospi(a: Any) -> Any:
    return _sinpi(0.5 - np.fmod(np.abs(a), 2)) + 0.0


def _powr(a: Any, b: Any) -> Any:
    return np.where((a < 0) | np.isnan(b * np.log(a)), np.nan, np.power(np.abs(a), b))


def _rootn(a: Any, n: Any) -> Any:
    root = np.power(np.abs(a), 1 / n)
    return np.where(n % 2 == 1, np.copysign(root, a), np.where((a < 0) | (n == 0), np.nan, root))


class _LongDouble(ctypes.c_longdouble):
    """As a subclass, it is not rounded to a Python float when a function returns it."""


def _of_libm(name: str) -> Callable[[Any], Any]:
    """For what numpy lacks."""

    def each(a: Any) -> Any:
        function = ctypes.CDLL(ctypes.util.find_library("m"))[name]
        function.argtypes, function.restype = [ctypes.c_longdouble], _LongDouble
        return np.frombuffer(b"".join(map(function, a.astype(float).tolist())), np.longdouble)

    return each


FUNCTIONS = {
    "exp": Function(3, np.exp, mp.exp),
    "exp2": Function(3, np.exp2, lambda a: 2**a),
    "exp10": Function(3, lambda a: np.power(10, a), lambda a: 10**a),
    "expm1": Function(3, np.expm1, mp.expm1),
    "log": Function(3, np.log, mp.log),
    "log2": Function(3, np.log2, lambda a: mp.log(a, 2)),
    "log10": Function(3, np.log10, mp.log10),
    "log1p": Function(2, np.log1p, mp.log1p),
    "pow": Function(16, np.power, mp.power, "ab"),
    "powr": Function(16, _powr, mp.power, "ab"),
    "pown": Function(16, np.power, mp.power, "an"),
    "rootn": Function(16, _rootn, lambda a, n: mp.sign(a) * abs(a) ** (1 / n), "an"),
    "sqrt": Function(3, np.sqrt, mp.sqrt),
    "rsqrt": Function(2, lambda a: 1 / np.sqrt(a), lambda a: 1 / mp.sqrt(a)),
    "cbrt": Function(2, np.cbrt, lambda a: mp.sign(a) * mp.cbrt(abs(a))),
    "hypot": Function(4, np.hypot, mp.hypot, "ab"),
    "sin": Function(4, np.sin, mp.sin),
    "cos": Function(4, np.cos, mp.cos),
    "tan": Function(5, np.tan, mp.tan),
    "sinpi": Function(4, _sinpi, mp.sinpi),
    "cospi": Function(4, _cospi, mp.cospi),
    "tanpi": Function(6, lambda a: _sinpi(a) / _cospi(a), lambda a: mp.sinpi(a) / mp.cospi(a)),
    "asin": Function(4, np.arcsin, mp.asin),
    "acos": Function(4, np.arccos, mp.acos),
    "atan": Function(5, np.arctan, mp.atan),
    "atan2": Function(6, np.arctan2, mp.atan2, "ab"),
    "asinpi": Function(5, lambda a: np.arcsin(a) / _PI, lambda a: mp.asin(a) / mp.pi),
    "acospi": Function(5, lambda a: np.arccos(a) / _PI, lambda a: mp.acos(a) / mp.pi),
    "atanpi": Function(5, lambda a: np.arctan(a) / _PI, lambda a: mp.atan(a) / mp.pi),
    "atan2pi": Function(6, lambda a, b: np.arctan2(a, b) / _PI, lambda a, b: mp.atan2(a, b) / mp.pi, "ab"),
    "sinh": Function(4, np.sinh, mp.sinh),
    "cosh": Function(4, np.cosh, mp.cosh),
    "tanh": Function(5, np.tanh, mp.tanh),
    "asinh": Function(4, np.arcsinh, mp.asinh),
    "acosh": Function(4, np.arccosh, mp.acosh),
    "atanh": Function(5, np.arctanh, mp.atanh),
    "erf": Function(16, _of_libm("erfl"), mp.erf),
    "erfc": Function(16, _of_libm("erfcl"), mp.erfc),
    "tgamma": Function(16, _of_libm("tgammal"), mp.gamma),
    "lgamma": Function(math.inf, _of_libm("lgammal"), lambda a: mp.log(abs(mp.gamma(a)))),
    "degrees": Function(2, np.degrees, mp.degrees),
    "radians": Function(2, np.radians, mp.radians),
}


def special_values(dtype: Any) -> np.ndarray:
    limits = np.finfo(dtype)
    sizes = [0, limits.smallest_subnormal, limits.tiny, 0.25, 0.5, 1, 1.5, 2, 2.5, 3, 10, 1 / limits.eps, limits.max]
    sizes += [1 - limits.epsneg, 1 + limits.eps, 1 / limits.eps + 1, np.inf, np.nan]
    return np.array([*sizes, *(-size for size in sizes)], dtype)


def _floats(random: np.random.Generator, dtype: Any, count: int) -> np.ndarray:
    """Any bits, moderate sizes, the ranges of erfc and exp, and the neighbours of 1, halves and multiples of pi/2."""
    limits, signs = np.finfo(dtype), random.choice([-1, 1], count)
    offsets = 1 + signs * 2 ** random.uniform(-limits.nmant - 2, 0, count)
    families = [
        np.frombuffer(random.bytes(count * limits.bits // 8), dtype),
        signs * 2 ** (random.uniform(-1.4, 1.4, count) * limits.nmant),
        random.uniform(-1, 1, count),
        random.uniform(-12, 12, count),
        random.uniform(-1, 1, count) * 2 ** random.uniform(4, 8, count),
        random.uniform(-1.2, 1.2, count) * limits.maxexp,
        random.permutation(signs) * offsets,
        random.integers(-80, 80, count) / 2 * offsets,
        signs * np.floor(2 ** random.uniform(0, 26, count)) * (_PI / 2),
    ]
    return np.choose(random.integers(len(families), size=count), [family.astype(dtype) for family in families])


@np.errstate(all="ignore")
def sample(dtype: Any, count: int, seed: int = 0) -> dict[str, np.ndarray]:
    """All pairs of special values, and about `count` random arguments."""
    random, special = np.random.default_rng(seed), special_values(dtype)
    count += -(count + special.size**2) % _GROUP
    a, b, third = _floats(random, dtype, count), _floats(random, dtype, count), count // 3
    # Powers all over the range, where an error in the logarithm counts most.
    a[: third // 4] = random.uniform(0.7, 1.42, third // 4)
    b[:third] = random.uniform(-1, 1, third) * np.finfo(dtype).maxexp / np.log2(np.abs(a[:third]))
    a, b = np.append(np.repeat(special, special.size), a), np.append(np.tile(special, special.size), b)
    return {"a": a, "b": b, "n": np.nan_to_num(b.astype(float)).clip(-(2**31), 2**31 - 1).astype(np.int32)}


def _ulp(wanted: Any, limits: Any) -> Any:
    return np.ldexp(np.longdouble(1), np.frexp(np.clip(np.abs(wanted), limits.tiny, limits.max))[1] - 1 - limits.nmant)


def _errors(results: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """In ulp. A special value that is wrong, if only in its sign, is infinitely so."""
    limits = np.finfo(results.dtype)
    beyond = np.ldexp(np.longdouble(1), limits.maxexp)
    errors = np.abs(results.astype(np.longdouble).clip(-beyond, beyond) - wanted.clip(-beyond, beyond))
    errors /= _ulp(wanted, limits)
    errors[(results == 0) & (np.abs(wanted) < limits.tiny * (1 + 4 * np.longdouble(limits.eps)))] = 0
    is_special = (wanted == 0) | np.isinf(wanted)
    errors[is_special & ((results != wanted) | (np.signbit(results) != np.signbit(wanted)))] = np.inf
    return np.where(np.isnan(wanted) & np.isnan(results), 0, np.nan_to_num(errors, nan=np.inf, posinf=np.inf))


def _is_denormal(values: np.ndarray) -> np.ndarray:
    return (values != 0) & (np.abs(values) < (np.finfo(values.dtype).tiny if values.dtype.kind == "f" else 0))


@np.errstate(all="ignore")
def worst(function: Function, arguments: Sequence[np.ndarray], results: np.ndarray) -> Worst:
    wide, denormal = [one.astype(np.longdouble) for one in arguments], [_is_denormal(one) for one in arguments]
    wanted = function.screen(*wide)
    errors, rows = _errors(results, wanted), np.any(denormal, axis=0)
    for flushed in itertools.product(
        *((one[rows], (one * ~mask)[rows]) for one, mask in zip(wide, denormal, strict=True))
    ):
        errors[rows] = np.minimum(errors[rows], _errors(results[rows], function.screen(*flushed)))
    found = []
    for row in np.argsort(errors)[-_CONFIRMED:]:
        values, result, ulps = tuple(float(one[row]) for one in arguments), float(results[row]), float(errors[row])
        if not rows[row] and all(one and math.isfinite(one) for one in (*values, result, ulps)):
            ulp = float(_ulp(wanted[row], np.finfo(results.dtype)))
            ulps = float(abs(function.exact(*map(mp.mpf, values)) - result) / ulp)
        found.append(Worst(ulps, values, result))
    return max(found)


def like_a_plain_gpu() -> contextlib.AbstractContextManager[object]:
    """Within it, no Fma is fused, and a division is a product with the reciprocal. Lavapipe does better on both."""

    def unfused(x: Expander, instruction: Instruction) -> Value:
        a, b, c = (Term(x, operand) for operand in instruction.operands)
        return (a * b + c).value

    def by_reciprocal(x: Expander, division: Instruction) -> Value:
        result = divide(x, division) or x.keep(division)
        if getattr(result, "op", None) != "fdiv":
            return result
        a, b = (Term(x, operand) for operand in result.operands)
        return (a * Term(x, x.keep(result.copy(b.type, [b.like(1).value, b.value])))).value

    return mock.patch.dict(RULES.by_operation, {"llvm.fmuladd": [unfused], "fdiv": [by_reciprocal]})


def evaluate(
    driver: Driver, type: str, expressions: Sequence[str], inputs: dict[str, np.ndarray], without: Sequence[str] = ()
) -> np.ndarray:
    """A row of results for each expression of OpenCL C, in which the inputs go by their names."""
    types = {name: type if values.dtype.kind == "f" else "int" for name, values in inputs.items()}
    count, parameters = len(inputs["a"]), "".join(f", global {types[name]} *{name}s" for name in inputs)
    source = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
    source += f"kernel void each(global {type} *out{parameters}) {{ size_t i = get_global_id(0);\n"
    source += "".join(f"{types[name]} {name} = {name}s[i];\n" for name in inputs)
    source += "".join(f"out[{row * count} + i] = {one};\n" for row, one in enumerate(expressions)) + "}"
    target = dataclasses.replace(driver.target, without=without)
    module = spirvgen.compile(clang.emit_llvm(source), target=target, validate=True, verify_each=True)
    out = np.zeros((len(expressions), count), TYPES[type])
    [[out, *_]] = driver.run(module, [Launch("each", [out, *inputs.values()], (count,), (_GROUP,))])
    return out


def sweep(driver: Driver, type: str, names: Sequence[str], count: int, without: Sequence[str] = ()) -> dict[str, Worst]:
    inputs = sample(TYPES[type], count)
    functions = {name: FUNCTIONS[name] for name in names}
    calls = [f"{name}({', '.join(function.arguments)})" for name, function in functions.items()]
    # A driver inlines each operation on doubles in software, so one kernel of all the functions would take it too long.
    is_soft = type == "double" and not dataclasses.replace(driver.target, without=without).has("Float64")
    kernels = [[call] for call in calls] if is_soft else [calls]
    rows = [row for kernel in kernels for row in evaluate(driver, type, kernel, inputs, without)]
    return {
        name: worst(function, [inputs[one] for one in function.arguments], results)
        for (name, function), results in zip(functions.items(), rows, strict=True)
    }


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tools.accuracy.ulp_sweep", description=__doc__)
    parser.add_argument("names", nargs="*", default=list(FUNCTIONS), metavar="NAME")
    parser.add_argument("--count", type=int, default=1_000_000, help="random arguments for each function")
    parser.add_argument("--where", action="store_true", help="also print the worst arguments")
    parser.add_argument("--driver", choices=(*ALL_DRIVERS, WEBGPU), default=VULKAN)
    parser.add_argument("--without", action="append", default=[], help="a capability to withhold, such as Float64")
    parser.add_argument("--extensions", default="", help="those to use, such as SPV_KHR_float_controls2,SPV_KHR_fma")
    parser.add_argument("--plain-gpu", action="store_true", help="fuse nothing, and divide by way of the reciprocal")
    options = parser.parse_args()
    with Driver(options.driver) as driver, like_a_plain_gpu() if options.plain_gpu else contextlib.nullcontext():
        driver.target = dataclasses.replace(driver.target, extensions=options.extensions)
        columns = [sweep(driver, type, options.names, options.count, options.without) for type in ("float", "double")]
    print("| Function | OpenCL's bound | float | double |\n| --- | --- | --- | --- |")
    failures = 0
    for name in options.names:
        bound, found = FUNCTIONS[name].bound, [column[name] for column in columns]
        cells = [f"{one.ulps:,.2f}" + f" at {one.arguments}" * options.where for one in found]
        print(f"| `{name}` | {bound if bound < math.inf else 'none'} | {' | '.join(cells)} |")
        failures += sum(one.ulps > bound for one in found)
    return int(failures > 0)


if __name__ == "__main__":
    raise SystemExit(main())
