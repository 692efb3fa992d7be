"""The functions of the C library that a kernel can have. The vendors' math libraries begin with the same rows.

A row holds names, a signature and a formula.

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
        "fabs floor lgamma log log2 log10 log1p logb rint round rsqrt sin sinh sinpi sqrt tan tanh tanpi tgamma trunc",
        "f:f",
        "ocl.{name}(a)",
    ),
    ("atan2 atan2pi copysign fdim fmax fmin fmod hypot nextafter pow powr remainder", "f:ff", "ocl.{name}(a, b)"),
    ("fma", "f:fff", "ocl.fma(a, b, c)"),
    ("nearbyint roundeven", "f:f", "ocl.rint(a)"),
    ("ldexp scalbn scalbln", "f:fi", "llvm.ldexp(a, b)"),
    ("frexp modf lgamma_r", "f:fp", "ocl.{name}(a, b)"),
    ("lgammaf_r", "f:fp", "ocl.lgamma_r(a, b)"),
    ("remquo", "f:ffp", "ocl.remquo(a, b, c)"),
    ("ilogb", "i:f", "ocl.ilogb(a, i32)"),
    ("lrint llrint lround llround", "i:f", "llvm.{name}(a, result)"),
    ("isnan", "i:f", "uno(a, a)"),
    ("isinf", "i:f", "spirv.IsInf(a, i1)"),
    ("isfinite finite", "i:f", "spirv.IsFinite(a, i1)"),
    ("signbit", "i:f", "spirv.SignBitSet(a, i1)"),
    ("sincos", "v:fpp", "store(ocl.sin(a), b), store(ocl.cos(a), c)"),
    ("abs labs llabs", "i:i", "ocl.s_abs(a)"),
    ("ffs ffsl ffsll", "i:i", "0 if a == 0 else llvm.cttz(a) + 1"),
)

# What NVIDIA and AMD both add.
DEVICE_MATH: Final[tuple[Row, ...]] = (
    *MATH,
    ("rcbrt", "f:f", "1 / ocl.cbrt(a)"),
    ("rhypot", "f:ff", "1 / ocl.hypot(a, b)"),
    ("norm3d len3", "f:fff", "ocl.hypot(ocl.hypot(a, b), c)"),
    ("rnorm3d rlen3", "f:fff", "1 / ocl.hypot(ocl.hypot(a, b), c)"),
    ("norm4d len4", "f:ffff", "ocl.hypot(ocl.hypot(a, b), ocl.hypot(c, d))"),
    ("rnorm4d rlen4", "f:ffff", "1 / ocl.hypot(ocl.hypot(a, b), ocl.hypot(c, d))"),
    ("normcdf ncdf", "f:f", "ocl.erfc(a * -0.7071067811865476) * 0.5"),
    ("powi pown", "f:fi", "llvm.powi(a, b)"),
    ("nan", "f:p", "ocl.sqrt(-1)"),
)

FUNCTIONS: Final[tuple[Row, ...]] = (
    *MATH,
    ("memcpy memmove", "p:ppi", "transfer('llvm.{name}', a, b, c)"),
    ("memset", "p:pii", "transfer('llvm.memset', a, trunc(b, i8), c)"),
    ("abort __assert_fail __assertfail", "v:.*", "trap()"),
    # CUDA's, which share the namespace
    ("vprintf", "i:pp", "vprintf(a, b)"),
    ("__nvvm_reflect", "i:p", "0"),
)
