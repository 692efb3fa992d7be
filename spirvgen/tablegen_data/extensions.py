"""What enabling each extension changes. `--list-extensions` and `docs/extensions.md` are both printed from this table.

An extension without a row still allows the instructions, decorations and execution modes that the grammar gives it.
"""

from typing import Final

EFFECTS: Final = {
    "SPV_ALTERA_arbitrary_precision_integers": "integers keep their own widths; otherwise they are expanded",
    "SPV_EXT_arithmetic_fence": "`llvm.arithmetic.fence` is an instruction; otherwise its operand loses `reassoc`",
    "SPV_EXT_float8": "the `__builtin_spirv_Convert*` calls for E4M3 and E5M2",
    "SPV_EXT_optnone": "`optnone` is passed on",
    "SPV_EXT_relaxed_printf_string_address_space": "a `printf` format may be in any address space",
    "SPV_EXT_shader_atomic_float16_add": "with SPV_EXT_shader_atomic_float_add, an instruction for atomic half `fadd`",
    "SPV_EXT_shader_atomic_float_add": "atomic `fadd` and `fsub` are instructions; otherwise loops",
    "SPV_EXT_shader_atomic_float_min_max": "atomic `fmin` and `fmax` are instructions; otherwise loops",
    "SPV_GOOGLE_hlsl_functionality1": "annotations become `UserSemantic` before SPIR-V 1.4",
    "SPV_INTEL_bfloat16_conversion": "conversions of bfloat16 bits are instructions; otherwise they are expanded",
    "SPV_INTEL_cache_controls": "cache controls in metadata and annotations are passed on",
    "SPV_INTEL_fp_max_error": '`!fpmath` and `"fpbuiltin-max-error"` are passed on',
    "SPV_INTEL_fpga_loop_controls": "the FPGA loop hints are passed on",
    "SPV_INTEL_function_pointers": "indirect calls stay indirect; otherwise they switch over the module's functions",
    "SPV_INTEL_inline_assembly": "inline assembly in SPIR IR is passed on; otherwise it is an error",
    "SPV_INTEL_int4": "`i4` is a type; otherwise it is expanded",
    "SPV_INTEL_kernel_attributes": "`!max_work_group_size` and Intel's other kernel attributes become execution modes",
    "SPV_INTEL_long_composites": "nothing: spirv-val refuses continued constants, so a long one is cut into a struct",
    "SPV_INTEL_memory_access_aliasing": "`!alias.scope` and `!noalias` on loads and stores are passed on",
    "SPV_INTEL_subgroups": "the builtins of cl_intel_subgroups",
    "SPV_INTEL_unstructured_loop_controls": "a loop with no merge block keeps its hints",
    "SPV_INTEL_usm_storage_classes": "kernel arguments in address spaces 5 and 6 keep them; otherwise they are global",
    "SPV_INTEL_variable_length_array": "an alloca may have a run-time size; otherwise that is an error",
    "SPV_KHR_bfloat16": "`bfloat` is a type, with its conversions, dot product and matrices; otherwise it is expanded",
    "SPV_KHR_bit_instructions": "bit reversal and bit fields are instructions; otherwise they are expanded",
    "SPV_KHR_cooperative_matrix": "the cooperative matrix type and its instructions, which `wmma` may then use",
    "SPV_KHR_expect_assume": "`llvm.assume` and `llvm.expect` are passed on",
    "SPV_KHR_float_controls": "denormal and rounding modes in `!spirv.ExecutionMode` don't raise the version to 1.4",
    "SPV_KHR_float_controls2": "`FPFastMathDefault`; from SPIR-V 1.2, `contract` and `reassoc` are passed on",
    "SPV_KHR_fma": "`llvm.fma` is a core instruction; otherwise it is OpenCL's `fma`",
    "SPV_KHR_integer_dot_product": "integer dot products are instructions before SPIR-V 1.6",
    "SPV_KHR_linkonce_odr": "`linkonce_odr` and `weak_odr` are passed on; otherwise each module keeps its own copy",
    "SPV_KHR_maximal_reconvergence": "on Vulkan, subgroups may serve as warps where lanes branch apart",
    "SPV_KHR_no_integer_wrap_decoration": "`nsw` and `nuw` are passed on before SPIR-V 1.4",
    "SPV_KHR_non_semantic_info": "debug info is written as NonSemantic.Shader.DebugInfo.100",
    "SPV_KHR_shader_clock": "the `clock_read_*` builtins, and CUDA's `clock` and `clock64`",
    "SPV_KHR_subgroup_uniform_control_flow": "on Vulkan, subgroups may serve as warps where whole warps branch",
    "SPV_KHR_subgroup_rotate": "`sub_group_rotate` is an instruction",
    "SPV_KHR_uniform_group_instructions": "the group operations for products and for bitwise and logical reductions",
    "SPV_NV_shader_atomic_fp16_vector": "float atomics on two or four halves are instructions; otherwise loops",
}

# Names that other tools take and the grammar has nothing for. What they stand for is expanded, or is an error.
ONLY_ACCEPTED: Final = (
    "SPV_EXT_image_raw10_raw12",
    "SPV_EXT_ocp_microscaling_types",
    "SPV_INTEL_16bit_atomics",
    "SPV_INTEL_arithmetic_fence",
    "SPV_INTEL_bfloat16_arithmetic",
    "SPV_INTEL_complex_float_mul_div",
    "SPV_INTEL_fast_composite",
    "SPV_INTEL_global_variable_decorations",
    "SPV_INTEL_hw_thread_queries",
    "SPV_INTEL_joint_matrix",
    "SPV_INTEL_optimization_hints",
    "SPV_INTEL_predicated_io",
    "SPV_INTEL_subgroup_requirements",
    "SPV_INTEL_token_type",
)
