// What the random programs use, on clang's builtins alone. oracle.py and meetings.py give each name its meaning.
#define DEVICE static __attribute__((device))
#define INLINE DEVICE inline __attribute__((always_inline))
#define NOINLINE DEVICE __attribute__((noinline))
#define KERNEL extern "C" __attribute__((global))
#define SHARED static __attribute__((shared))
typedef unsigned long long u64;

#ifdef __AMDGCN__
#define ID(axis) unsigned(__builtin_amdgcn_workitem_id_##axis())
#define SIZE(axis) unsigned(__builtin_amdgcn_workgroup_size_##axis())
#define B unsigned(__builtin_amdgcn_workgroup_id_x())
#define FENCED(scope, barrier) \
  (__builtin_amdgcn_fence(__ATOMIC_RELEASE, scope), barrier, __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, scope))
#define syncthreads() FENCED("workgroup", __builtin_amdgcn_s_barrier())
#define wave_barrier() FENCED("wavefront", __builtin_amdgcn_wave_barrier())
#if W == 64
typedef u64 lanes;
#define wave_ballot(p) __builtin_amdgcn_ballot_w64(p)
#define mbcnt(m, x) __builtin_amdgcn_mbcnt_hi(u64(m) >> 32, __builtin_amdgcn_mbcnt_lo(unsigned(m), x))
#else
typedef unsigned lanes;
#define wave_ballot(p) __builtin_amdgcn_ballot_w32(p)
#define mbcnt(m, x) __builtin_amdgcn_mbcnt_lo(m, x)
#endif
#define LANEID mbcnt(FULL, 0)
#define readlane(v, lane) __builtin_amdgcn_readlane(v, lane)
#define readfirstlane(v) __builtin_amdgcn_readfirstlane(v)
#define bpermute(v, lane) __builtin_amdgcn_ds_bpermute((lane) * 4, v)
#define wave_add(v) __builtin_amdgcn_wave_reduce_add_u32(v, 0)
#define wave_min(v) __builtin_amdgcn_wave_reduce_min_i32(v, 0)
#define wave_max(v) __builtin_amdgcn_wave_reduce_max_i32(v, 0)
#define wave_umin(v) __builtin_amdgcn_wave_reduce_min_u32(v, 0)
#define wave_umax(v) __builtin_amdgcn_wave_reduce_max_u32(v, 0)
#define wave_and(v) __builtin_amdgcn_wave_reduce_and_b32(v, 0)
#define wave_or(v) __builtin_amdgcn_wave_reduce_or_b32(v, 0)
#define wave_xor(v) __builtin_amdgcn_wave_reduce_xor_b32(v, 0)
#else
typedef unsigned lanes;
#define ID(axis) unsigned(__nvvm_read_ptx_sreg_tid_##axis())
#define SIZE(axis) unsigned(__nvvm_read_ptx_sreg_ntid_##axis())
#define B unsigned(__nvvm_read_ptx_sreg_ctaid_x())
#define LANEID unsigned(__nvvm_read_ptx_sreg_laneid())
#define LANES_EQ unsigned(__nvvm_read_ptx_sreg_lanemask_eq())
#define LANES_LT unsigned(__nvvm_read_ptx_sreg_lanemask_lt())
#define LANES_LE unsigned(__nvvm_read_ptx_sreg_lanemask_le())
#define LANES_GT unsigned(__nvvm_read_ptx_sreg_lanemask_gt())
#define LANES_GE unsigned(__nvvm_read_ptx_sreg_lanemask_ge())
#define SHUFFLES(name, mode, clamp) \
  DEVICE unsigned name(lanes m, unsigned v, unsigned b, unsigned w) { \
    return __nvvm_shfl_sync_##mode##_i32(m, v, b, (32 - w) << 8 | clamp); \
  } \
  DEVICE unsigned name##_float(lanes m, unsigned v, unsigned b, unsigned w) { \
    return __nvvm_shfl_sync_##mode##_f32(m, v & 0xffff, b, (32 - w) << 8 | clamp); \
  } \
  DEVICE u64 name##_wide(lanes m, u64 v, unsigned b, unsigned w) { \
    u64 low = name(m, v, b, w); \
    return low | u64(name(m, v >> 32, b, w)) << 32; \
  }
SHUFFLES(shfl_idx, idx, 31)
SHUFFLES(shfl_up, up, 0)
SHUFFLES(shfl_down, down, 31)
SHUFFLES(shfl_xor, bfly, 31)
#define ballot __nvvm_vote_ballot_sync
#define vote_all __nvvm_vote_all_sync
#define vote_any __nvvm_vote_any_sync
#define vote_uni __nvvm_vote_uni_sync
#define match_any __nvvm_match_any_sync_i32
#define match_any_wide __nvvm_match_any_sync_i64
DEVICE unsigned match_all(lanes m, unsigned v) { int p; unsigned d = __nvvm_match_all_sync_i32p(m, v, &p); return d * 3 + p; }
DEVICE unsigned match_all_wide(lanes m, u64 v) { int p; unsigned d = __nvvm_match_all_sync_i64p(m, v, &p); return d * 3 + p; }
#define redux_add(m, v) __nvvm_redux_sync_add(v, m)
#define redux_min(m, v) __nvvm_redux_sync_min(v, m)
#define redux_max(m, v) __nvvm_redux_sync_max(v, m)
#define redux_umin(m, v) __nvvm_redux_sync_umin(v, m)
#define redux_umax(m, v) __nvvm_redux_sync_umax(v, m)
#define redux_and(m, v) __nvvm_redux_sync_and(v, m)
#define redux_or(m, v) __nvvm_redux_sync_or(v, m)
#define redux_xor(m, v) __nvvm_redux_sync_xor(v, m)
#define activemask __nvvm_activemask
#define syncwarp __nvvm_bar_warp_sync
#define syncthreads __syncthreads
#define syncthreads_count __nvvm_bar0_popc
#define syncthreads_and __nvvm_bar0_and
#define syncthreads_or __nvvm_bar0_or
#define barrier_unaligned() __nvvm_barrier_sync(0)
#define barrier_sync __nvvm_barrier_sync_cnt
extern __attribute__((device)) void barrier_arrive(int, int) __asm("llvm.nvvm.barrier.cta.arrive.count");
#endif

#define X ID(x)
#define T (ID(x) + SIZE(x) * (ID(y) + SIZE(y) * ID(z)))
#define N (SIZE(x) * SIZE(y) * SIZE(z))
#define I (B * N + T)
#define LANE (T % W)
#define WARP (T / W)
#define FULL lanes(-1)
#define PRESENT (N - WARP * W >= W ? FULL : (lanes(1) << N % W) - 1)
#define u(x) unsigned(x)
#define mix(a, b) (u(a) * 31 + u(b))
#define sel(c, a, b) ((c) ? (a) : (b))
#define has(m, lane) u(lanes(m) >> (lane) & 1)
#define wide(high, low) (u64(high) << 32 | u(low))
#define fold(x) mix(u64(x) >> 32, x)
DEVICE unsigned pick(lanes m, unsigned x) {
  lanes above = m >> x % W << x % W;
  return W == 64 ? __builtin_ctzll(above ? above : m) : __builtin_ctz(above ? above : m);
}
SHARED unsigned of_block[256], of_warp[256], of_team[256];
