"""The builtins of OpenCL C.

A row holds names, a pattern for the arguments, a form, and what that form takes.

- Names are separated by spaces, and each is a regular expression.
- The pattern is a regular expression over one letter for each argument: `f` float, `i` integer (vectors too),
  `p` pointer, `I` image, `S` sampler, `H` another handle. A function that fits no row stays an import.
- A form is a function in `dialects/opencl`, which builds the canonical operation.
- In an operation, `{name}` is the builtin's name, and `{s}` or `{S}` is s or u by the sign of the first argument.
"""

from typing import Final

_UNARY_MATH: Final = (
    "acos acosh acospi asin asinh asinpi atan atanh atanpi cbrt ceil cos cosh cospi erf erfc exp exp2 exp10 expm1 fabs "
    "floor ilogb lgamma log log2 log10 log1p logb rint round rsqrt sin sinh sinpi sqrt tan tanh tanpi tgamma trunc "
    "degrees radians sign length normalize fast_length fast_normalize "
    "(half|native)_(cos|exp|exp2|exp10|log|log2|log10|recip|rsqrt|sin|sqrt|tan)"
)
_BINARY_MATH: Final = (
    "atan2 atan2pi copysign fdim fmax fmin fmod hypot maxmag minmag nextafter pow powr remainder step "
    "cross distance fast_distance (half|native)_(divide|powr)"
)
_ROUNDING: Final = "(_rt[eznp])?"
_LANES: Final = "(2|3|4|8|16)"

# These mean the same without a mangled name, as hand-built IR has them.
PLAIN_ROWS: Final[tuple[tuple[str | int, ...], ...]] = (
    # Work-items: the builtin variable, and the answer for a dimension that is out of range.
    ("get_global_id", "i", "dimension", "GlobalInvocationId", 0),
    ("get_local_id", "i", "dimension", "LocalInvocationId", 0),
    ("get_group_id", "i", "dimension", "WorkgroupId", 0),
    ("get_global_offset", "i", "dimension", "GlobalOffset", 0),
    ("get_global_size", "i", "dimension", "GlobalSize", 1),
    ("get_local_size", "i", "dimension", "WorkgroupSize", 1),
    ("get_enqueued_local_size", "i", "dimension", "EnqueuedWorkgroupSize", 1),
    ("get_num_groups", "i", "dimension", "NumWorkgroups", 1),
    ("get_global_linear_id", "", "size_input", "GlobalLinearId"),
    ("get_local_linear_id", "", "size_input", "LocalInvocationIndex"),
    ("get_work_dim", "", "int_input", "WorkDim"),
    # Synchronization
    ("barrier work_group_barrier", "ii?", "barrier", "Workgroup"),
    ("mem_fence", "i", "fence", "AcquireRelease"),
    ("read_mem_fence", "i", "fence", "Acquire"),
    ("write_mem_fence", "i", "fence", "Release"),
    # What clang calls by name
    ("printf", "p.*", "printf"),
    ("__translate_sampler_initializer", "i", "sampler"),
)

MANGLED_ROWS: Final[tuple[tuple[str | int, ...], ...]] = (
    # Math, common and geometric functions
    (_UNARY_MATH, "f", "apply", "ocl.{name}"),
    (_BINARY_MATH, "ff", "apply", "ocl.{name}"),
    ("fma mad mix smoothstep", "fff", "apply", "ocl.{name}"),
    ("ldexp pown rootn", "fi", "apply", "ocl.{name}"),
    ("fract frexp lgamma_r modf sincos", "fp", "apply", "ocl.{name}"),
    ("remquo", "ffp", "apply", "ocl.remquo"),
    ("nan", "i", "apply", "ocl.nan"),
    ("clamp", "fff", "apply", "ocl.fclamp"),
    ("min max", "ff", "apply", "ocl.f{name}_common"),
    ("dot", "ff", "dot"),
    # Integer functions
    ("clz ctz popcount", "i", "apply", "ocl.{name}"),
    ("rotate", "ii", "apply", "ocl.rotate"),
    ("abs", "i", "apply", "ocl.{s}_abs"),
    ("abs_diff add_sat hadd rhadd max min mul_hi mul24 sub_sat upsample", "ii", "apply", "ocl.{s}_{name}"),
    ("clamp mad_hi mad_sat mad24", "iii", "apply", "ocl.{s}_{name}"),
    # Relational functions
    ("isequal", "ff", "compare", "oeq"),
    ("isnotequal", "ff", "compare", "une"),
    ("isgreater", "ff", "compare", "ogt"),
    ("isgreaterequal", "ff", "compare", "oge"),
    ("isless", "ff", "compare", "olt"),
    ("islessequal", "ff", "compare", "ole"),
    ("islessgreater", "ff", "compare", "one"),
    ("isordered", "ff", "compare", "ord"),
    ("isunordered", "ff", "compare", "uno"),
    ("isfinite", "f", "classify", "spirv.IsFinite"),
    ("isinf", "f", "classify", "spirv.IsInf"),
    ("isnan", "f", "classify", "spirv.IsNan"),
    ("isnormal", "f", "classify", "spirv.IsNormal"),
    ("signbit", "f", "classify", "spirv.SignBitSet"),
    ("any", "i", "sign_bits", "spirv.Any"),
    ("all", "i", "sign_bits", "spirv.All"),
    ("bitselect", "fff|iii", "apply", "ocl.bitselect"),
    ("select shuffle2", "(ff|ii)i", "apply", "ocl.{name}"),
    ("shuffle", "[fi]i", "apply", "ocl.shuffle"),
    # Conversions, loads and stores
    (f"convert_(u?(char|short|int|long)|half|float|double){_LANES}?(_sat)?{_ROUNDING}", "[fi]", "convert"),
    (f"vload{_LANES} vloada?_half{_LANES}?", "ip", "vector_load"),
    (f"vstore{_LANES} vstorea?_half{_LANES}?{_ROUNDING}", "[fi]ip", "vector_store"),
    # The atomics of OpenCL C 1.x
    ("atom(ic)?_add", "pi", "old_atomic", "add"),
    ("atom(ic)?_sub", "pi", "old_atomic", "sub"),
    ("atom(ic)?_inc", "p", "old_atomic", "add"),
    ("atom(ic)?_dec", "p", "old_atomic", "sub"),
    ("atom(ic)?_xchg", "p[fi]", "old_atomic", "xchg"),
    ("atom(ic)?_min", "pi", "old_atomic", "min"),
    ("atom(ic)?_max", "pi", "old_atomic", "max"),
    ("atom(ic)?_and", "pi", "old_atomic", "and"),
    ("atom(ic)?_or", "pi", "old_atomic", "or"),
    ("atom(ic)?_xor", "pi", "old_atomic", "xor"),
    ("atom(ic)?_cmpxchg", "pii", "old_compare_exchange"),
    # Images
    ("read_image(f|h|i|ui)", "IS[fi]", "sample_image"),
    ("read_image(f|h|i|ui)", "Ii", "read_image"),
    ("write_image(f|h|i|ui)", "Ii[fi]", "write_image"),
    ("get_image_width", "I", "image_size", 0),
    ("get_image_height", "I", "image_size", 1),
    ("get_image_depth", "I", "image_size", 2),
    ("get_image_array_size", "I", "image_size", -1),
    ("get_image_dim", "I", "image_dimensions"),
    # OpenCL's constants are SPIR-V's, moved up by these.
    ("get_image_channel_order", "I", "image_property", "spirv.ImageQueryOrder", 0x10B0),
    ("get_image_channel_data_type", "I", "image_property", "spirv.ImageQueryFormat", 0x10D0),
)
