// Assertions, variables and launch bounds, as CUDA and HIP spell them.
#include "../dialects/gpu/portable.h"

#if defined(__NVPTX__)
extern "C" DEVICE void __assertfail(const char *, const char *, unsigned, const char *, unsigned long);
#define FAIL(text) __assertfail(text, "host.cu", __LINE__, __PRETTY_FUNCTION__, 1)
#else
extern "C" DEVICE unsigned long __ockl_fprintf_stderr_begin();
extern "C" DEVICE __attribute__((noinline, weak)) void __assert_fail(const char *, const char *, unsigned, const char *) {
  __ockl_fprintf_stderr_begin();
  __builtin_trap();
}
#define FAIL(text) __assert_fail(text, "host.cu", __LINE__, __PRETTY_FUNCTION__)
#endif
#define assert(condition) ((condition) ? (void)0 : FAIL(#condition))

#line 100
DEVICE __attribute__((noinline)) int halve(int x) {
  assert(x % 2 == 0);
  return x / 2;
}

KERNEL checked(int *data) {
  assert(data[thread()] >= 0);
  data[thread()] = halve(data[thread()]);
}

namespace filter {
CONSTANT float taps[2][2];
DEVICE int calls = 3;
}
namespace other { DEVICE int calls; }
struct Item { char tag; double weight; };
CONSTANT Item item = {1, 2.5};
CONSTANT int primes[64] = {2, 3, 5};
DEVICE int bias = 100;

KERNEL apply(float *out, int i) {
  *out = filter::taps[1][i] * item.weight + item.tag;
  filter::calls++;
}

KERNEL lookup(int *out, int i) { *out = primes[i] + bias; }

KERNEL blank(float *out, int i) { *out = filter::taps[i][i] + 1; }

KERNEL __attribute__((launch_bounds(24), amdgpu_flat_work_group_size(1, 24))) bounded(int *out) { *out = threads(); }
