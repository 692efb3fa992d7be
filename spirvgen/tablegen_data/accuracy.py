"""The error in ulp that OpenCL allows the operations of `llvm.fpbuiltin.*`, in single and double precision."""

from typing import Final

_BY_ERROR: Final = {
    0: "fadd fsub fmul frem ldexp",  # exact, or correctly rounded
    2: "log1p rsqrt",
    2.5: "fdiv",
    3: "exp exp2 exp10 expm1 log log2 log10 sqrt",
    4: "acos acosh asin asinh cos cosh hypot sin sincos sinh",
    5: "atan atanh tan tanh",
    6: "atan2",
    16: "erf erfc pow",
}
ULPS: Final[dict[str, float]] = {name: error for error, names in _BY_ERROR.items() for name in names.split()}
