"""The builtins of OpenCL C.

A row holds names, a signature, a form, and what that form takes.

- Names are separated by spaces, and each is a regular expression.
- The signature is `result(arguments)`, in the words of `dialects/opencl/signatures.py`. The first row that fits a call
  lowers it. A function that fits no row only shares a builtin's name, and stays an import.
- A form is a function in `dialects/opencl`, which builds the canonical operation.
- In an operation, `{name}` is the builtin's name, and `{s}` or `{S}` is s or u by the sign of the first argument.
"""

from typing import Final

Rows = tuple[tuple[str | int, ...], ...]

_FAST_MATH: Final = "(cos|exp|exp2|exp10|log|log2|log10|recip|rsqrt|sin|sqrt|tan)"
_UNARY_MATH: Final = (
    "acos acosh acospi asin asinh asinpi atan atanh atanpi cbrt ceil cos cosh cospi erf erfc exp exp2 exp10 expm1 fabs "
    "floor lgamma log log2 log10 log1p logb rint round rsqrt sin sinh sinpi sqrt tan tanh tanpi tgamma trunc "
    f"degrees radians sign half_{_FAST_MATH} native_{_FAST_MATH}"
)
_BINARY_MATH: Final = (
    "atan2 atan2pi copysign fdim fmod hypot maxmag minmag nextafter pow powr remainder "
    "half_divide half_powr native_divide native_powr"
)
_ROUNDING: Final = "(_rt[eznp])?"
_LANES: Final = "(2|3|4|8|16)"
_EXPLICIT: Final = "(_explicit)?"
_TEXEL: Final = "(f|h|i|ui)"
_SCAN: Final = "(reduce|scan_inclusive|scan_exclusive)"
_BLOCK: Final = f"(_u[csil])?{_LANES}?"
_EVENTS: Final = "size *clk_event *clk_event"  # how many to wait for, which, and where to put the new one

# These mean the same without a mangled name, as hand-built IR has them.
PLAIN_ROWS: Final[Rows] = (
    # Work-items: the builtin variable, and the answer for a dimension that is out of range.
    ("get_global_id", "size(size)", "dimension", "GlobalInvocationId", 0),
    ("get_local_id", "size(size)", "dimension", "LocalInvocationId", 0),
    ("get_group_id", "size(size)", "dimension", "WorkgroupId", 0),
    ("get_global_offset", "size(size)", "dimension", "GlobalOffset", 0),
    ("get_global_size", "size(size)", "dimension", "GlobalSize", 1),
    ("get_local_size", "size(size)", "dimension", "WorkgroupSize", 1),
    ("get_enqueued_local_size", "size(size)", "dimension", "EnqueuedWorkgroupSize", 1),
    ("get_num_groups", "size(size)", "dimension", "NumWorkgroups", 1),
    ("get_global_linear_id", "size()", "size_input", "GlobalLinearId"),
    ("get_local_linear_id", "size()", "size_input", "LocalInvocationIndex"),
    ("get_work_dim", "size()", "int_input", "WorkDim"),
    ("get_sub_group_size", "size()", "int_input", "SubgroupSize"),
    ("get_max_sub_group_size", "size()", "int_input", "SubgroupMaxSize"),
    ("get_num_sub_groups", "size()", "int_input", "NumSubgroups"),
    ("get_enqueued_num_sub_groups", "size()", "int_input", "NumEnqueuedSubgroups"),
    ("get_sub_group_id", "size()", "int_input", "SubgroupId"),
    ("get_sub_group_local_id", "size()", "int_input", "SubgroupLocalInvocationId"),
    # Synchronization
    ("barrier work_group_barrier", "void(size size?)", "barrier", "Workgroup"),
    ("sub_group_barrier", "void(size size?)", "barrier", "Subgroup"),
    ("mem_fence", "void(size)", "fence", "AcquireRelease"),
    ("read_mem_fence", "void(size)", "fence", "Acquire"),
    ("write_mem_fence", "void(size)", "fence", "Release"),
    # What clang calls by name
    ("printf", "size|void(ptr ...)", "printf"),
    ("__translate_sampler_initializer", "sampler(size)", "sampler"),
    ("__to_global __to_local __to_private", "ptr(ptr)", "to_space"),
    # Pipes. The last two arguments are the size and alignment of a packet.
    ("__read_pipe_2", "int(read_pipe ptr int int)", "pipe", "ReadPipe"),
    ("__write_pipe_2", "int(write_pipe ptr int int)", "pipe", "WritePipe"),
    ("__read_pipe_4", "int(read_pipe reserve_id int ptr int int)", "pipe", "ReservedReadPipe"),
    ("__write_pipe_4", "int(write_pipe reserve_id int ptr int int)", "pipe", "ReservedWritePipe"),
    (
        "__(work_group_|sub_group_)?reserve_read_pipe",
        "reserve_id(read_pipe size int int)",
        "pipe",
        "ReserveReadPipePackets",
    ),
    (
        "__(work_group_|sub_group_)?reserve_write_pipe",
        "reserve_id(write_pipe size int int)",
        "pipe",
        "ReserveWritePipePackets",
    ),
    ("__(work_group_|sub_group_)?commit_read_pipe", "void(read_pipe reserve_id int int)", "pipe", "CommitReadPipe"),
    ("__(work_group_|sub_group_)?commit_write_pipe", "void(write_pipe reserve_id int int)", "pipe", "CommitWritePipe"),
    ("__get_pipe_num_packets(_ro)?", "int(read_pipe int int)", "pipe", "GetNumPipePackets"),
    ("__get_pipe_num_packets(_wo)?", "int(write_pipe int int)", "pipe", "GetNumPipePackets"),
    ("__get_pipe_max_packets(_ro)?", "int(read_pipe int int)", "pipe", "GetMaxPipePackets"),
    ("__get_pipe_max_packets(_wo)?", "int(write_pipe int int)", "pipe", "GetMaxPipePackets"),
    # Device-side enqueue. A block is two pointers, to its kernel and its literal; the sizes of local memory may follow.
    ("__enqueue_kernel_(basic|varargs|vaargs)", "int(queue int ptr ptr ptr int? ptr?)", "enqueue_without_events"),
    (
        "__enqueue_kernel_(basic_events|events_varargs|events_vaargs)",
        f"int(queue int ptr {_EVENTS} ptr ptr int? ptr?)",
        "enqueue",
    ),
    ("__get_kernel_work_group_size_impl", "int(ptr ptr)", "ask_of_block", "WorkGroupSize"),
    (
        "__get_kernel_preferred_work_group_(size_)?multiple_impl",
        "int(ptr ptr)",
        "ask_of_block",
        "PreferredWorkGroupSizeMultiple",
    ),
    ("__get_kernel_sub_group_count_for_ndrange_impl", "int(ptr ptr ptr)", "ask_of_block", "NDrangeSubGroupCount"),
    ("__get_kernel_max_sub_group_size_for_ndrange_impl", "int(ptr ptr ptr)", "ask_of_block", "NDrangeMaxSubGroupSize"),
    # The names are reserved, so any other form is no user's function.
    (r"__(\w+_)?(read|write)_pipe\w* __get_pipe_\w+ __enqueue_kernel\w* __get_kernel_\w+_impl", "any(...)", "refuse"),
    ("__translate_sampler_initializer __to_global __to_local __to_private printf", "any(...)", "refuse"),
)

_ARITHMETIC: Final[Rows] = (
    # Math, common and geometric functions
    (_UNARY_MATH, "F(F)", "apply", "ocl.{name}"),
    (_BINARY_MATH, "F(F F)", "apply", "ocl.{name}"),
    ("fmax fmin", "F(F F|lane)", "apply", "ocl.{name}"),
    ("min max", "F(F F|lane)", "apply", "ocl.f{name}_common"),
    ("fma mad", "F(F F F)", "apply", "ocl.{name}"),
    ("mix", "F(F F F|lane)", "apply", "ocl.mix"),
    ("clamp", "F(F F|lane F|lane)", "apply", "ocl.fclamp"),
    ("step", "F(F|lane F)", "apply", "ocl.step"),
    ("smoothstep", "F(F|lane F|lane F)", "apply", "ocl.smoothstep"),
    ("ldexp pown rootn", "F(F ints|int)", "apply", "ocl.{name}"),
    ("ilogb", "ints(F)", "apply", "ocl.ilogb"),
    ("nan", "F(bits)", "apply", "ocl.nan"),
    ("fract modf sincos", "F(F *F)", "apply", "ocl.{name}"),
    ("frexp lgamma_r", "F(F *ints)", "apply", "ocl.{name}"),
    ("remquo", "F(F F *ints)", "apply", "ocl.remquo"),
    ("length fast_length", "lane(Point)", "apply", "ocl.{name}"),
    ("distance fast_distance", "lane(Point Point)", "apply", "ocl.{name}"),
    ("normalize fast_normalize", "Point(Point)", "apply", "ocl.{name}"),
    ("cross", "Point3(Point3 Point3)", "apply", "ocl.cross"),
    ("dot", "lane(F F)", "dot"),
    ("dot", "lane(Bfloats Bfloats)", "bfloat_dot"),
    # Integer functions
    ("clz ctz popcount", "N(N)", "apply", "ocl.{name}"),
    ("rotate", "N(N N)", "apply", "ocl.rotate"),
    ("abs", "N(N)", "apply", "ocl.{s}_abs"),
    ("abs_diff add_sat hadd rhadd mul_hi sub_sat", "N(N N)", "apply", "ocl.{s}_{name}"),
    ("max min", "N(N N|lane)", "apply", "ocl.{s}_{name}"),
    ("clamp", "N(N N|lane N|lane)", "apply", "ocl.{s}_clamp"),
    ("mad_hi mad_sat", "N(N N N)", "apply", "ocl.{s}_{name}"),
    ("mul24", "N32(N32 N32)", "apply", "ocl.{s}_mul24"),
    ("mad24", "N32(N32 N32 N32)", "apply", "ocl.{s}_mad24"),
    ("upsample", "N(halves halves)", "apply", "ocl.{s}_upsample"),
    ("bit_reverse", "N(N)", "apply", "llvm.bitreverse"),
    ("bitfield_insert", "N(N N int int)", "insert_field"),
    ("bitfield_extract_signed", "N(N int int)", "extract_field", "S"),
    ("bitfield_extract_unsigned", "N(N int int)", "extract_field", "U"),
    ("dot", "int(char4 char4)", "integer_dot"),
    ("dot_acc_sat", "int(char4 char4 int)", "integer_dot"),
    # No header has these two, but IR that was translated from SPIR-V calls them.
    ("dot", "int(short2 short2)", "integer_dot"),
    ("dot_acc_sat", "int(short2 short2 int)", "integer_dot"),
    ("dot_4x8packed_(uu_uint|(ss|us|su)_int)", "int(int int)", "integer_dot"),
    ("dot_acc_sat_4x8packed_(uu_uint|(ss|us|su)_int)", "int(int int int)", "integer_dot"),
    # Relational functions
    ("isequal", "truth(F F)", "compare", "oeq"),
    ("isnotequal", "truth(F F)", "compare", "une"),
    ("isgreater", "truth(F F)", "compare", "ogt"),
    ("isgreaterequal", "truth(F F)", "compare", "oge"),
    ("isless", "truth(F F)", "compare", "olt"),
    ("islessequal", "truth(F F)", "compare", "ole"),
    ("islessgreater", "truth(F F)", "compare", "one"),
    ("isordered", "truth(F F)", "compare", "ord"),
    ("isunordered", "truth(F F)", "compare", "uno"),
    ("isfinite", "truth(F)", "classify", "spirv.IsFinite"),
    ("isinf", "truth(F)", "classify", "spirv.IsInf"),
    ("isnan", "truth(F)", "classify", "spirv.IsNan"),
    ("isnormal", "truth(F)", "classify", "spirv.IsNormal"),
    ("signbit", "truth(F)", "classify", "spirv.SignBitSet"),
    ("any", "size(N)", "sign_bits", "spirv.Any"),
    ("all", "size(N)", "sign_bits", "spirv.All"),
    ("bitselect", "T(T T T)", "apply", "ocl.bitselect"),
    ("select", "T(T T bits)", "apply", "ocl.select"),
    ("shuffle", "Even(lanes bits)", "apply", "ocl.shuffle"),
    ("shuffle2", "Even(lanes lanes bits)", "apply", "ocl.shuffle2"),
    # Conversions
    (f"convert_(u?(char|short|int|long)|half|float|double){_LANES}?(_sat)?{_ROUNDING}", "T(numbers)", "convert"),
    (f"intel_convert_bfloat16{_LANES}?_as_ushort{_LANES}?", "halves(F32)", "to_bfloat"),
    (f"intel_convert_as_bfloat16{_LANES}?_float{_LANES}?", "F32(halves)", "from_bfloat"),
)

_MEMORY: Final[Rows] = (
    (f"vload{_LANES}", "Vector(size &lane)", "vector_load"),
    (f"vloada?_half{_LANES}?", "F32(size &half)", "vector_load"),
    (f"vstore{_LANES}", "void(Vector size *lane)", "vector_store"),
    (f"vstorea?_half{_LANES}?{_ROUNDING}", "void(Wide size *half)", "vector_store"),
    ("async_work_group_copy", "event(*number &number size event)", "async_copy"),
    ("async_work_group_strided_copy", "event(*number &number size size event)", "async_copy"),
    ("async_work_group_copy_2D2D", f"event(ptr size ptr size {'size ' * 5}event)", "async_copy_lines"),
    ("async_work_group_copy_3D3D", f"event(ptr size ptr size {'size ' * 8}event)", "async_copy_planes"),
    ("wait_group_events", "void(size *event)", "wait_for_copies"),
    ("prefetch", "void(&number size)", "prefetch"),
    ("get_fence", "int(ptr)", "fence_of"),
    # The atomics of OpenCL C 1.x
    ("atom(ic)?_(add|sub|min|max|and|or|xor)", "n(*n n)", "old_atomic"),
    ("atom(ic)?_(inc|dec)", "n(*n)", "old_atomic"),
    ("atom(ic)?_xchg", "t(*t t)", "old_atomic"),
    ("atom(ic)?_cmpxchg", "n(*n n n)", "old_compare_exchange"),
    # Those of C11. The last arguments are orders and a scope.
    ("atomic_init", "void(*number t)", "atomic_init"),
    (f"atomic_load{_EXPLICIT}", "t(&t size? size?)", "atomic_load"),
    (f"atomic_store{_EXPLICIT}", "void(*t t size? size?)", "atomic_store"),
    (f"atomic_exchange{_EXPLICIT} atomic_fetch_(add|sub|min|max){_EXPLICIT}", "t(*t t size? size?)", "atomic_update"),
    (f"atomic_fetch_(and|or|xor){_EXPLICIT}", "n(*n n size? size?)", "atomic_update"),
    (f"atomic_compare_exchange_(strong|weak){_EXPLICIT}", "size(*t *t t size? size? size?)", "atomic_compare_exchange"),
    (f"atomic_flag_test_and_set{_EXPLICIT}", "size(*int size? size?)", "set_flag"),
    (f"atomic_flag_clear{_EXPLICIT}", "void(*int size? size?)", "clear_flag"),
    ("atomic_work_item_fence", "void(size size size)", "work_item_fence"),
    ("intel_work_group_barrier_arrive", "void(size size?)", "arrive"),
    ("intel_work_group_barrier_wait", "void(size size?)", "wait"),
)

_GROUPS: Final[Rows] = (
    ("work_group_all sub_group_all", "size(size)", "vote", "GroupAll"),
    ("work_group_any sub_group_any", "size(size)", "vote", "GroupAny"),
    ("work_group_broadcast", "T(T size size? size?)", "work_group_broadcast"),
    ("sub_group_broadcast intel_sub_group_broadcast", "T(T int)", "in_group", "GroupBroadcast"),
    (f"work_group_{_SCAN}_(add|min|max|mul)", "t(t)", "scan"),
    (f"work_group_{_SCAN}_(logical_)?(and|or|xor)", "n(n)", "scan"),
    (f"sub_group_{_SCAN}_(add|min|max) intel_sub_group_{_SCAN}_(add|min|max)", "t(t)", "scan"),
    (f"sub_group_non_uniform_{_SCAN}_(add|min|max|mul)", "t(t)", "non_uniform_scan"),
    (f"sub_group_non_uniform_{_SCAN}_(logical_)?(and|or|xor)", "n(n)", "non_uniform_scan"),
    ("sub_group_clustered_reduce_(add|min|max|mul)", "t(t int)", "non_uniform_scan"),
    ("sub_group_clustered_reduce_(logical_)?(and|or|xor)", "n(n int)", "non_uniform_scan"),
    ("sub_group_elect", "size()", "test_group", "GroupNonUniformElect"),
    ("sub_group_non_uniform_all", "size(size)", "vote", "GroupNonUniformAll"),
    ("sub_group_non_uniform_any", "size(size)", "vote", "GroupNonUniformAny"),
    ("sub_group_non_uniform_all_equal", "size(t)", "test_group", "GroupNonUniformAllEqual"),
    ("sub_group_non_uniform_broadcast", "T(T int)", "non_uniform_broadcast"),
    ("sub_group_broadcast_first", "T(T)", "in_group", "GroupNonUniformBroadcastFirst"),
    ("sub_group_ballot", "int4(size)", "ballot"),
    ("sub_group_inverse_ballot", "size(int4)", "test_group", "GroupNonUniformInverseBallot"),
    ("sub_group_ballot_bit_extract", "size(int4 int)", "test_group", "GroupNonUniformBallotBitExtract"),
    ("sub_group_ballot_bit_count", "int(int4)", "count_ballot", "Reduce"),
    ("sub_group_ballot_inclusive_scan", "int(int4)", "count_ballot", "InclusiveScan"),
    ("sub_group_ballot_exclusive_scan", "int(int4)", "count_ballot", "ExclusiveScan"),
    ("sub_group_ballot_find_lsb", "int(int4)", "in_group", "GroupNonUniformBallotFindLSB"),
    ("sub_group_ballot_find_msb", "int(int4)", "in_group", "GroupNonUniformBallotFindMSB"),
    ("get_sub_group_(eq|ge|gt|le|lt)_mask", "int4()", "mask"),
    ("sub_group_shuffle", "T(T int)", "in_group", "GroupNonUniformShuffle"),
    ("sub_group_shuffle_xor", "T(T int)", "in_group", "GroupNonUniformShuffleXor"),
    ("sub_group_shuffle_up", "T(T int)", "in_group", "GroupNonUniformShuffleUp"),
    ("sub_group_shuffle_down", "T(T int)", "in_group", "GroupNonUniformShuffleDown"),
    ("sub_group_rotate", "T(T int)", "rotate"),
    ("sub_group_clustered_rotate", "T(T int int)", "rotate"),
    ("clock_read_(hilo_)?device", "long|int2()", "clock", "Device"),
    ("clock_read_(hilo_)?work_group", "long|int2()", "clock", "Workgroup"),
    ("clock_read_(hilo_)?sub_group", "long|int2()", "clock", "Subgroup"),
    # cl_intel_subgroups and its kin
    ("intel_sub_group_shuffle", "T(T int)", "intel_shuffle", "Shuffle"),
    ("intel_sub_group_shuffle_xor", "T(T int)", "intel_shuffle", "ShuffleXor"),
    ("intel_sub_group_shuffle_up", "T(T T int)", "intel_shift", "Up"),
    ("intel_sub_group_shuffle_down", "T(T T int)", "intel_shift", "Down"),
    (f"intel_sub_group_block_read{_BLOCK}", "N(&lane)", "block_read"),
    (f"intel_sub_group_block_write{_BLOCK}", "void(*lane N)", "block_write"),
    (f"intel_sub_group_block_prefetch{_BLOCK}", "void(&size)", "block_prefetch"),
    (f"intel_sub_group_block_read{_BLOCK}", "N(image integers)", "image_block", "BlockRead", 0, 1),
    (f"intel_sub_group_block_write{_BLOCK}", "void(image integers N)", "image_block", "BlockWrite", 0, 1, 2),
    (
        f"intel_sub_group_media_block_read{_BLOCK}",
        "N(integers int int image)",
        "image_block",
        "MediaBlockRead",
        3,
        0,
        1,
        2,
    ),
    (
        f"intel_sub_group_media_block_write{_BLOCK}",
        "void(integers int int N image)",
        "image_block",
        "MediaBlockWrite",
        4,
        0,
        1,
        2,
        3,
    ),
)

_HANDLES: Final[Rows] = (
    # Images. In SPIR 1.2 a sampler is an int.
    (f"read_image{_TEXEL}", "texel(image sampler|int number floats? floats?)", "sample_image"),
    (f"read_image{_TEXEL}", "texel(image integers int?)", "read_image"),
    (f"write_image{_TEXEL}", "void(image integers number)", "write_image"),
    (f"write_image{_TEXEL}", "void(image integers int number)", "write_image"),
    ("get_image_width", "size(image)", "image_size", 0),
    ("get_image_height", "size(image)", "image_size", 1),
    ("get_image_depth", "size(image)", "image_size", 2),
    ("get_image_array_size", "size(image)", "image_size", -1),
    ("get_image_dim", "int2|int4(image)", "image_dimensions"),
    ("get_image_num_mip_levels", "int(image)", "image_levels"),
    ("get_image_num_samples", "int(image)", "image_samples"),
    # OpenCL's constants are SPIR-V's, moved up by these.
    ("get_image_channel_order", "int(image)", "image_property", "spirv.ImageQueryOrder", 0x10B0),
    ("get_image_channel_data_type", "int(image)", "image_property", "spirv.ImageQueryFormat", 0x10D0),
    # Pipes and device-side enqueue
    ("is_valid_reserve_id", "size(reserve_id)", "classify", "spirv.IsValidReserveId"),
    ("is_valid_event", "size(clk_event)", "classify", "spirv.IsValidEvent"),
    ("get_default_queue", "queue()", "apply", "spirv.GetDefaultQueue"),
    ("create_user_event", "clk_event()", "apply", "spirv.CreateUserEvent"),
    ("retain_event", "void(clk_event)", "apply", "spirv.RetainEvent"),
    ("release_event", "void(clk_event)", "apply", "spirv.ReleaseEvent"),
    ("set_user_event_status", "void(clk_event int)", "apply", "spirv.SetUserEventStatus"),
    ("capture_event_profiling_info", "void(clk_event int ptr)", "apply", "spirv.CaptureEventProfilingInfo"),
    ("enqueue_marker", f"int(queue {_EVENTS})", "marker"),
    ("ndrange_1D", "void(ptr size size? size?)", "build_range", 1),
    ("ndrange_2D", "void(ptr ptr ptr? ptr?)", "build_range", 2),
    ("ndrange_3D", "void(ptr ptr ptr? ptr?)", "build_range", 3),
)

# No driver would supply these to a SPIR-V module. Each has the extension that it belongs to.
_REFUSED: Final[Rows] = (
    ("amd_(bitalign|bytealign|lerp|pack|sad|sad4|sadhi|unpack[0-3])", "any(...)", "refuse", "cl_amd_media_ops"),
    ("amd_(bfe|bfm|max3|median3|min3|mqsad|msad|qsad|sadd|sadw)", "any(...)", "refuse", "cl_amd_media_ops2"),
    ("arm_dot arm_dot_acc arm_dot_acc_sat", "any(...)", "refuse", "cl_arm_integer_dot_product"),
    (r"intel_sub_group_(avc|ime)_\w+", "any(...)", "refuse", "cl_intel_device_side_avc_motion_estimation"),
    ("async_work_group_copy_fence", "any(...)", "refuse", "cl_khr_async_work_group_copy_fence"),
)

MANGLED_ROWS: Final = _ARITHMETIC + _MEMORY + _GROUPS + _HANDLES + _REFUSED
