// What the vendors' headers would give, for CUDA, HIP on AMDGPU and HIP on SPIR-V.
#define KERNEL extern "C" __attribute__((global)) void
#define DEVICE __attribute__((device))
#define SHARED __attribute__((shared))
#define CONSTANT __attribute__((constant))
#define BY_AXIS(name) (axis == 0 ? name##_x() : axis == 1 ? name##_y() : name##_z())

#if defined(__NVPTX__)
extern "C" DEVICE float __nv_sqrtf(float);
#define square_root __nv_sqrtf
DEVICE inline int thread(int axis = 0) { return BY_AXIS(__nvvm_read_ptx_sreg_tid); }
DEVICE inline int block(int axis = 0) { return BY_AXIS(__nvvm_read_ptx_sreg_ctaid); }
DEVICE inline int threads(int axis = 0) { return BY_AXIS(__nvvm_read_ptx_sreg_ntid); }
DEVICE inline int blocks(int axis = 0) { return BY_AXIS(__nvvm_read_ptx_sreg_nctaid); }
DEVICE inline void sync() { __syncthreads(); }
DEVICE inline void device_fence() { __nvvm_membar_gl(); }
#define WARP 32
DEVICE inline int lane() { return __nvvm_read_ptx_sreg_laneid(); }
DEVICE inline int shuffle_down(int value, int by) { return __nvvm_shfl_sync_down_i32(~0u, value, by, 31); }
DEVICE inline unsigned long ballot(bool vote) { return __nvvm_vote_ballot_sync(~0u, vote); }
DEVICE inline int sync_count(int vote) { return __nvvm_bar0_popc(vote); }

#elif defined(__AMDGCN__)
extern "C" DEVICE float __ocml_sqrt_f32(float);
extern "C" DEVICE int __ockl_wgred_add_i32(int);
#define square_root __ocml_sqrt_f32
DEVICE inline int thread(int axis = 0) { return BY_AXIS(__builtin_amdgcn_workitem_id); }
DEVICE inline int block(int axis = 0) { return BY_AXIS(__builtin_amdgcn_workgroup_id); }
DEVICE inline int threads(int axis = 0) { return BY_AXIS(__builtin_amdgcn_workgroup_size); }
DEVICE inline int blocks(int axis = 0) { return BY_AXIS(__builtin_amdgcn_grid_size) / threads(axis); }
DEVICE inline void sync() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}
DEVICE inline void device_fence() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent"); }
#define WARP (int)__builtin_amdgcn_wavefrontsize()
DEVICE inline int lane() { return __builtin_amdgcn_mbcnt_hi(~0u, __builtin_amdgcn_mbcnt_lo(~0u, 0)); }
DEVICE inline int shuffle_down(int value, int by) {
  return __builtin_amdgcn_ds_bpermute(4 * (lane() + by < WARP ? lane() + by : lane()), value);
}
DEVICE inline unsigned long ballot(bool vote) { return __builtin_amdgcn_ballot_w64(vote); }
DEVICE inline int sync_count(int vote) { return __ockl_wgred_add_i32(vote != 0); }

#else
extern "C" DEVICE float __ocml_sqrt_f32(float);
DEVICE void barrier(unsigned), mem_fence(unsigned);
#define square_root __ocml_sqrt_f32
DEVICE inline int thread(int axis = 0) { return __builtin_spirv_local_invocation_id(axis); }
DEVICE inline int block(int axis = 0) { return __builtin_spirv_workgroup_id(axis); }
DEVICE inline int threads(int axis = 0) { return __builtin_spirv_workgroup_size(axis); }
DEVICE inline int blocks(int axis = 0) { return __builtin_spirv_num_workgroups(axis); }
DEVICE inline void sync() { barrier(3); }
DEVICE inline void device_fence() { mem_fence(3); }
#endif

DEVICE inline int position(int axis = 0) { return block(axis) * threads(axis) + thread(axis); }
template <class T> DEVICE T add_to(T *total, T value) { return __atomic_fetch_add(total, value, __ATOMIC_RELAXED); }
