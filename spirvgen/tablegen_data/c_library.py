"""The functions of the C library that a kernel can have. The vendors' math libraries begin with the same rows.

A row holds names, a signature and a formula. A later row overrides an earlier one of the same name.

- A name also stands for its `float` twin, which ends in `f`. In the formula, `{name}` is the name.
- The signature is a regular expression over the result, a colon and the arguments, with a letter for each: `f` float,
  `i` integer, `p` pointer, `x` struct, `v` void.
- `dialects/vendor/formulas.py` says how formulas are written.
"""

from typing import Final

Row = tuple[str, str, str]

MATH: Final[tuple[Row, ...]] = (
    (
        "acos acosh acospi asin asinh asinpi atan atanh atanpi cbrt ceil cos cosh cospi erf erfc exp exp2 exp10 expm1 "
        "fabs floor lgamma log log2 log10 log1p logb rint round rsqrt sin sinh sinpi tan tanh tanpi tgamma trunc",
        "f:f",
        "ocl.{name}(a)",
    ),
    ("atan2 atan2pi copysign fdim fmax fmin fmod hypot nextafter pow powr remainder", "f:ff", "ocl.{name}(a, b)"),
    ("sqrt", "f:f", "root(a)"),
    ("fma", "f:fff", "ocl.fma(a, b, c)"),
    ("nearbyint roundeven", "f:f", "ocl.rint(a)"),
    ("ldexp scalbn scalbln", "f:fi", "llvm.ldexp(a, b)"),
    ("frexp modf lgamma_r", "f:fp", "ocl.{name}(a, b)"),
    ("lgammaf_r", "f:fp", "ocl.lgamma_r(a, b)"),
    ("remquo", "f:ffp", "ocl.remquo(a, b, c)"),
    ("ilogb", "i:f", "exponent(a, -0x80000000, 0x7FFFFFFF)"),
    ("lrint llrint lround llround", "i:f", "llvm.{name}(a, result)"),
    ("isnan", "i:f", "uno(a, a)"),
    ("isinf", "i:f", "spirv.IsInf(a, i1)"),
    ("isfinite finite", "i:f", "spirv.IsFinite(a, i1)"),
    ("signbit", "i:f", "spirv.SignBitSet(a, i1)"),
    ("sincos", "v:fpp", "store(ocl.sin(a), b), store(ocl.cos(a), c)"),
    ("abs labs llabs", "i:i", "llvm.abs(a)"),
    ("ffs ffsl ffsll", "i:i", "0 if a == 0 else llvm.cttz(a) + 1"),
)

# What NVIDIA and AMD both add.
ROUNDED: Final = {"add": "a + b", "sub": "a - b", "mul": "a * b", "div": "ieee.fdiv(a, b)"}  # to nearest, always
EXTREMA: Final[tuple[Row, ...]] = (("fmin", "f:ff", "llvm.minimumnum(a, b)"), ("fmax", "f:ff", "llvm.maximumnum(a, b)"))
DEVICE_MATH: Final[tuple[Row, ...]] = (
    *MATH,
    *EXTREMA,
    ("rcbrt", "f:f", "1 / ocl.cbrt(a)"),
    ("rhypot", "f:ff", "inverse_norm(a, b)"),
    ("norm3d len3", "f:fff", "norm(a, b, c)"),
    ("rnorm3d rlen3", "f:fff", "inverse_norm(a, b, c)"),
    ("norm4d len4", "f:ffff", "norm(a, b, c, d)"),
    ("rnorm4d rlen4", "f:ffff", "inverse_norm(a, b, c, d)"),
    ("normcdf ncdf", "f:f", "ocl.erfc(a * -0.7071067811865476) * 0.5 * tail_correction(a, a * -0.7071067811865476)"),
    ("powi pown", "f:fi", "llvm.powi(a, b)"),
    ("nan", "f:p", "ocl.sqrt(-1)"),
)

FUNCTIONS: Final[tuple[Row, ...]] = (
    *MATH,
    ("ilogb", "i:f", "exponent(a, -0x80000000, -0x80000000) if is_for_x86() else exponent(a, -0x7FFFFFFF, 0x7FFFFFFF)"),
    ("memcpy memmove", "p:ppi", "transfer('llvm.{name}', a, b, c)"),
    ("memset", "p:pii", "transfer('llvm.memset', a, trunc(b, i8), c)"),
    ("abort __trap", "v:.*", "trap()"),
    # CUDA's, which share the namespace
    ("vprintf", "i:pp", "vprintf(a, b)"),
    ("__nvvm_reflect", "i:p", "reflect(a)"),
)
