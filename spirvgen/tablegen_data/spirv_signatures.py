"""The types that each instruction takes and gives, after the specifications of SPIR-V, OpenCL.std and the extensions.

A row has patterns for names, a signature in the notation of `dialects/spirv_friendly/notation.py`, and the names of any
further constraints. A signature lists only the operands that the grammar calls `IdRef`: scopes, semantics, literals and
enumerants are checked by their kind. A call of an instruction without a row is an error.
"""

from typing import Final

_ORDERS: Final = "(Less|Greater)Than(Equal)?"
_PACKET: Final = "i32 i32"  # its size and alignment
_RESERVED: Final = f"ReserveId i32 generic>stated {_PACKET}"
_BLOCK: Final = "#i32 #i32 #i32 #i32"  # the size of an element, then the width, height and number of the blocks
_SURFACE: Final = "global>stated i32|i64 i32|i64 i32|i64 i32x2|i64x2"  # its base, width, height and pitch, and a place

ARITHMETIC: Final = [
    ("SNegate IAdd ISub IMul [SU]Div", "T:ints|intm(T...)"),
    ("FNegate FAdd FSub FMul FDiv", "T:floats|floatm(T...)"),
    ("UMod SRem SMod Not Bitwise(Or|Xor|And) BitReverse", "T:ints(T...)"),
    ("FRem FMod", "T:floats(T T)"),
    ("FmaKHR", "T:floats(T T T)"),
    ("ArithmeticFenceEXT", "T:reals(T)"),
    ("Shift(Left|Right).*", "T:ints(T T.int)"),
    ("BitFieldInsert", "T:ints(T T int int)"),
    ("BitField[SU]Extract", "T:ints(T int int)"),
    ("BitCount", "T:ints(T.int)"),
    ("BitwiseFunctionINTEL", "T:ints(T T T #i32)"),
    ("VectorTimesScalar", "T:floatv(T T.lane)"),
    ("MatrixTimesScalar", "T:intm|floatm(T T.lane)"),
    ("Dot", "T.lane(T:realv T)"),
    ("IAddCarry ISubBorrow [SU]MulExtended", "any(T:ints T)", "pair"),
    ("(S|U|SU)Dot(AccSat)?", "R:int(T:intv|i32 T R)", "integer_dot"),
    ("FDot2MixAcc32VALVE", "f32(T:f16x2|bf16x2 T f32)"),
    ("FDot2MixAcc16VALVE", "T.lane(T:f16x2|bf16x2 T T.lane)"),
    ("UCount(Lead|Trail)ingZerosINTEL Abs[IU]SubINTEL [IU](AddSat|SubSat|Average(Rounded)?)INTEL", "T:ints(T...)"),
    ("[IU]Mul32x16INTEL", "T:i32s(T T.int)"),
    ("(ArbitraryFloat|Fixed).*", "int|i1(int|i1...)"),
]

COMPARISONS: Final = [
    ("Any All", "bool(boolv)"),
    ("Is(Nan|Inf|Finite|Normal) SignBitSet", "T.bool(T:floats)"),
    (f"Ordered Unordered F(Ord|Unord)((Not)?Equal|{_ORDERS})", "T.bool(T:floats T)"),
    (f"I(Not)?Equal [SU]{_ORDERS}", "T.bool(T:ints T)"),
    ("Logical((Not)?Equal|Or|And|Not)", "T:bools(T.bool...)"),
    ("Select", "T:any(bool|T.bool T T)"),
    ("Ptr(Not)?Equal", "bool(T:ptr T)"),
]

CONVERSIONS: Final = [
    ("ConvertFTo[SU]", "T:ints|intm(T.real)"),
    ("Convert[SU]ToF", "T:reals|realm(T.int)"),
    ("[SU]Convert", "T:ints|intm(T.int)"),
    ("SatConvert(SToU|UToS)", "T:ints(T.int)"),
    ("FConvert", "T:reals|realm(T.real)"),
    ("QuantizeToF16 RoundFToTF32INTEL", "T:f32s(T)"),
    ("ConvertFToBF16INTEL", "T:i16s(T.f32|T.f64)"),
    ("ConvertBF16ToFINTEL", "T:f32s|f64s(T.i16)"),
    ("Bitcast", "ints|reals|ptr(ints|reals|ptr) / T:intm|realm(T.int|T.real)", "same_size"),
    ("ConvertPtrToU", "int(ptr)"),
    ("ConvertUToPtr", "ptr(int)"),
    ("PtrCastToGeneric", "generic(private|global|local)"),
    ("GenericCastToPtr", "private|global|local(generic)"),
    ("GenericCastToPtrExplicit", "private|global|local(generic)", "stated_storage"),
    ("GenericPtrMemSemantics", "i32(generic)"),
    ("PtrCastToCrossWorkgroupALTERA CrossWorkgroupCastToPtrALTERA", "global(global)"),
    ("ConvertHandleToImageINTEL", "Image(i32|i64)"),
    ("ConvertHandleToSamplerINTEL", "Sampler(i32|i64)"),
    ("ConvertHandleToSampledImageINTEL", "SampledImage(i32|i64)"),
]

VALUES: Final = [
    ("Nop NoLine", "void()"),
    ("Undef PoisonKHR", "any()"),
    ("CopyObject FreezeKHR FPGARegALTERA", "T:any(T)"),
    ("CopyLogical", "any(any)", "alike"),
    ("AssumeTrueKHR", "void(bool)"),
    ("ExpectKHR", "T:ints|i1s(T T)"),
    ("VectorExtractDynamic", "T.lane(T:plainv int)"),
    ("VectorInsertDynamic", "T:plainv(T T.lane int)"),
    ("VectorShuffle", "plainv(plainv plainv)", "chosen_lanes"),
    ("CompositeConstruct", "any(any...)", "constituents"),
    ("CompositeConstructReplicateEXT", "T:plainv|intm|realm(T.lane)"),
    ("CompositeExtract", "any(any)", "indexed_member"),
    ("CompositeInsert", "T:any(any T)", "indexed_member"),
]

MEMORY: Final = [
    ("Load", "T:any(ptr>T)"),
    ("Store", "void(writable>T T:any)"),
    ("CopyMemory", "void(writable>known ptr>known)"),
    ("CopyMemorySized", "void(writable ptr int)", "some_bytes"),
    ("(InBounds)?AccessChain", "T:ptr(T>known int...)"),
    ("(InBounds)?PtrAccessChain", "T:ptr(T>element int...)"),
    ("PtrDiff", "int(T:ptr>element T>element)"),
    ("SizeOf", "i32(ptr>known)"),
    ("Lifetime(Start|Stop)", "void(private)"),
    ("VariableLengthArrayINTEL", "private(int)"),
    ("SaveMemoryINTEL", "private()"),
    ("RestoreMemoryINTEL", "void(private)"),
]

SYNCHRONIZATION: Final = [
    ("ControlBarrier((Arrive|Wait)INTEL)? MemoryBarrier", "void()"),
    ("NamedBarrierInitialize", "NamedBarrier(i32)"),
    ("MemoryNamedBarrier", "void(NamedBarrier)"),
    ("AtomicLoad", "T:number(writable>T)"),
    ("AtomicStore", "void(writable>T T:number)"),
    ("AtomicExchange", "T:number(writable>T T)"),
    ("AtomicCompareExchange", "T:int(writable>T T T)"),
    ("Atomic(I(In|De)crement|IAdd|ISub|[SU]Min|[SU]Max|And|Or|Xor)", "T:int(writable>T T...)"),
    ("AtomicF(Add|Min|Max)EXT", "T:reals(writable>T T)"),
    ("AtomicFlagTestAndSet", "bool(writable>i32)"),
    ("AtomicFlagClear", "void(writable>i32)"),
    ("ReadClockKHR", "i64|i32x2()"),
]

GROUPS: Final = [
    ("GroupAsyncCopy", "Event(local>element global>element size size Event)"),
    ("GroupAsyncCopy", "Event(global>element local>element size size Event)"),
    ("GroupWaitEvents", "void(i32 ptr>Event)"),
    ("Group(NonUniform)?(All|Any) GroupNonUniformQuad(All|Any)KHR Subgroup(All|Any)KHR", "bool(bool)"),
    ("GroupBroadcast", "T:plains(T int|intx2|intx3)", "source_item"),
    ("Group(IAdd|[SU]Min|[SU]Max)(NonUniformAMD)? Group(IMul|Bitwise.*)KHR", "T:ints(T)", "whole_group"),
    ("GroupF(Add|Min|Max)(NonUniformAMD)? GroupFMulKHR", "T:floats(T)", "whole_group"),
    ("GroupLogical.*KHR", "T:bools(T.bool)", "whole_group"),
    ("GroupNonUniformElect", "bool()"),
    ("GroupNonUniformAllEqual SubgroupAllEqualKHR", "bool(ints|floats|i1s)"),
    ("GroupNonUniformBroadcastFirst SubgroupFirstInvocationKHR", "T:ints|floats|i1s(T)"),
    ("GroupNonUniform(Broadcast|Shuffle.*) SubgroupReadInvocationKHR", "T:ints|floats|i1s(T int)"),
    ("GroupNonUniformQuad(Broadcast|Swap)", "T:ints|floats|i1s(T int)", "quad"),
    ("GroupNonUniformRotateKHR", "T:ints|floats|i1s(T int #int)", "cluster"),
    ("GroupNonUniformBallot SubgroupBallotKHR", "i32x4(bool)"),
    ("GroupNonUniformInverseBallot", "bool(i32x4)"),
    ("GroupNonUniformBallotBitExtract", "bool(i32x4 int)"),
    ("GroupNonUniformBallot(BitCount|Find[LM]SB)", "int(i32x4)", "whole_group"),
    ("GroupNonUniformPartitionEXT", "i32x4(plains)"),
    ("GroupNonUniform(IAdd|IMul|[SU]Min|[SU]Max|Bitwise.*)", "T:ints(T #int|i32x4)", "cluster"),
    ("GroupNonUniformF(Add|Mul|Min|Max)", "T:floats(T #int|i32x4)", "cluster"),
    ("GroupNonUniformLogical.*", "T:bools(T.bool #int|i32x4)", "cluster"),
    ("SubgroupShuffle(Xor)?INTEL", "T:plains(T i32)"),
    ("SubgroupShuffle(Down|Up)INTEL", "T:plains(T T i32)"),
    ("SubgroupBlockReadINTEL", "T:numbers(ptr>T.lane)"),
    ("SubgroupBlockWriteINTEL", "void(writable>T.lane T:numbers)"),
    ("SubgroupBlockPrefetchINTEL", "void(global>stated int)"),
    ("Subgroup2DBlockLoad.*", f"void({_BLOCK} {_SURFACE} private>stated)"),
    ("Subgroup2DBlockStoreINTEL", f"void({_BLOCK} private>stated {_SURFACE})"),
    ("Subgroup2DBlockPrefetchINTEL", f"void({_BLOCK} {_SURFACE})"),
    ("SubgroupMatrixMultiplyAccumulateINTEL", "ints|reals(#i32 ints|reals ints|reals ints|reals)"),
    ("SubgroupAvc.*", "ints(ints...)"),  # those on its own types are refused with the types
]

MATRICES: Final = [
    ("CooperativeMatrixLoadKHR", "T:intm|realm(shared>stated|T.lane #i32 int)", "matrix_layout"),
    ("CooperativeMatrixStoreKHR", "void(shared>stated|T.lane T:intm|realm #i32 int)", "matrix_layout"),
    ("CooperativeMatrixMulAddKHR", "intm|realm(intm|realm...)", "matrix_product"),
    ("CooperativeMatrixLengthKHR", "int(intm|realm)"),
]

IMAGES: Final = [
    ("SampledImage", "SampledImage(Image Sampler)", "same_image"),
    ("Image", "Image(SampledImage)", "same_image"),
    ("ImageSampleExplicitLod", "numbers(SampledImage i32s|f32s)", "image_access"),
    ("ImageRead", "numbers(Image i32s)", "image_access"),
    ("ImageFetch", "numbers(Image i32s)", "image_access"),
    ("ImageWrite", "void(Image i32s numbers)", "image_access"),
    ("ImageQuery(Format|Order|Levels|Samples)", "int(Image)", "image_query"),
    ("ImageQuerySize(Lod)?", "ints(Image i32)", "image_query"),
    ("SubgroupImage(Media)?BlockReadINTEL", "ints(Image i32x2 i32...)"),
    ("SubgroupImageBlockWriteINTEL", "void(Image i32x2 ints)"),
    ("SubgroupImageMediaBlockWriteINTEL", "void(Image i32x2 i32 i32 ints)"),
]

PIPES_AND_QUEUES: Final = [
    ("(Read|Write)Pipe", f"i32(Pipe generic>stated {_PACKET})", "pipe_end"),
    ("(Read|Write)PipeBlockingALTERA", f"void(Pipe generic>stated {_PACKET})", "pipe_end"),
    ("Reserved(Read|Write)Pipe", f"i32(Pipe {_RESERVED})", "pipe_end"),
    ("(Group)?Reserve(Read|Write)PipePackets", f"ReserveId(Pipe i32 {_PACKET})", "pipe_end"),
    ("(Group)?Commit(Read|Write)Pipe", f"void(Pipe ReserveId {_PACKET})", "pipe_end"),
    ("Get(Num|Max)PipePackets", f"i32(Pipe {_PACKET})"),
    ("IsValidReserveId", "bool(ReserveId)"),
    ("CreatePipeFromPipeStorage", "Pipe(PipeStorage)"),
    ("EnqueueMarker", "i32(Queue i32 ptr>DeviceEvent ptr>DeviceEvent)"),
    ("RetainEvent ReleaseEvent", "void(DeviceEvent)"),
    ("CreateUserEvent", "DeviceEvent()"),
    ("IsValidEvent", "bool(DeviceEvent)"),
    ("SetUserEventStatus", "void(DeviceEvent i32)"),
    ("CaptureEventProfilingInfo", "void(DeviceEvent i32 global>stated)"),
    ("GetDefaultQueue", "Queue()"),
    ("BuildNDRange", "any(T:any T T)", "index_range"),
    ("TaskSequenceAsyncALTERA", "void(TaskSequenceALTERA any...)"),
    ("TaskSequenceGetALTERA", "any(TaskSequenceALTERA)"),
    ("TaskSequenceReleaseALTERA", "void(TaskSequenceALTERA)"),
]

CORE: Final = [
    *(*ARITHMETIC, *COMPARISONS, *CONVERSIONS, *VALUES, *MEMORY),
    *(*SYNCHRONIZATION, *GROUPS, *MATRICES, *IMAGES, *PIPES_AND_QUEUES),
]

OPENCL_STD: Final = [
    ("a?(cos|sin|tan)(h|pi)? atan2(pi)? exp(2|10|m1)? log(2|10|1p|b)? [lt]gamma erfc? cbrt r?sqrt", "T:reals(T...)"),
    ("ceil floor rint round trunc copysign fabs fdim fma mad fmod hypot nextafter powr? remainder", "T:reals(T...)"),
    ("f(max|min)(_common)? (max|min)mag fclamp degrees radians mix (smooth)?step sign", "T:reals(T...)"),
    ("(half|native)_.*", "T:reals(T...)"),
    ("fract modf sincos", "T:floats(T writable>T)"),
    ("frexp lgamma_r", "T:floats(T writable>T.i32)"),
    ("remquo", "T:floats(T T writable>T.i32)"),
    ("ilogb", "T.i32(T:reals)"),
    ("ldexp pown rootn", "T:reals(T T.i32)"),
    ("nan", "T:floats(T.bits)"),
    ("cross", "T:floatx3|floatx4(T T)"),
    ("(fast_)?(distance|length)", "T.lane(T:float|floatx2|floatx3|floatx4 T)"),
    ("(fast_)?normalize", "T:float|floatx2|floatx3|floatx4(T)"),
    ("[su]_(abs(_diff)?|(add|sub|mad)_sat|r?hadd|clamp|max|min|(mad|mul)_hi) clz ctz rotate popcount", "T:ints(T...)"),
    ("[su]_(mad|mul)24", "T:i32s(T...)"),
    ("[su]_upsample", "T.i16(T:i8s T) / T.i32(T:i16s T) / T.i64(T:i32s T)"),
    ("bitselect", "T:numbers(T T T)"),
    ("select", "T:numbers(T T T.bits)"),
    ("shuffle", "R:numberv(numberv R.bits)", "shuffled"),
    ("shuffle2", "R:numberv(T:numberv T R.bits)", "shuffled"),
    ("vloadn", "T:numberv(size ptr>T.lane)", "stated_length"),
    ("vstoren", "void(T:numberv size writable>T.lane)"),
    ("vload_half", "f32(size ptr>f16)"),
    ("vloada?_halfn", "f32v(size ptr>f16)", "stated_length"),
    ("vstore_half(_r)?", "void(f32|f64 size writable>f16)"),
    ("vstorea?_halfn(_r)?", "void(f32v|f64v size writable>f16)"),
    ("prefetch", "void(global>element size)"),
    ("printf", "int|void(ptr plains|ptr...)"),
]

# The calls whose operands the Khronos grammar doesn't give: their kinds, and the signature.
OUTSIDE_THE_GRAMMAR: Final = {
    "SpecConstant": ("LiteralInteger IdRef", "plain(plain)"),
    "PredicatedLoadINTEL": ("IdRef IdRef IdRef MemoryAccess?", "T:any(ptr bool T)"),
    "PredicatedStoreINTEL": ("IdRef IdRef IdRef MemoryAccess?", "void(writable any bool)"),
}
