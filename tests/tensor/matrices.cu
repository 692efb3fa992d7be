// Kernels on mma.h that treat each fragment as a whole, and some that don't. All have the same parameters.
#include <mma.h>
using namespace nvcuda::wmma;

enum Ending { SCALED, AS_IT_IS, BY_LANE, BY_PLACE, PEEKED };

// Each warp that has a tile multiplies it, as in NVIDIA's sample.
template <Ending ending, class Factor, class Sum, int M, int N, class Order>
__device__ void product(Sum *c, const Factor *a, const Factor *b, int rows, int columns, int depth, int alpha) {
  int m = (blockIdx.x * blockDim.x + threadIdx.x) / warpSize * M, n = (blockIdx.y * blockDim.y + threadIdx.y) * N;
  if (m >= rows || n >= columns) return;
  fragment<matrix_a, M, N, 16, Factor, row_major> left;
  fragment<matrix_b, M, N, 16, Factor, Order> right;
  fragment<accumulator, M, N, 16, Sum> total, before;
  fill_fragment(total, Sum(1));
  for (int k = 0; k < depth; k += 16) {
    load_matrix_sync(left, a + m * depth + k, depth);
    if (__is_same(Order, row_major)) load_matrix_sync(right, b + k * columns + n, columns);
    else load_matrix_sync(right, b + n * depth + k, depth);
    mma_sync(total, left, right, total);
  }
  load_matrix_sync(before, c + m * columns + n, columns, mem_row_major);
  for (int i = 0; i < total.num_elements; i++) {
    if constexpr (ending == SCALED) total.x[i] = Sum(alpha) * total.x[i] - before.x[i];
    if constexpr (ending == BY_LANE) total.x[i] *= Sum(threadIdx.x);
    if constexpr (ending == BY_PLACE) total.x[i] *= Sum(i);
  }
  store_matrix_sync(c + m * columns + n, total, columns, mem_row_major);
  if constexpr (ending == PEEKED) c[rows * columns + threadIdx.x] = total.x[0];
}

#define PRODUCT(name, ending, Factor, Sum, ...)                                                           \
  extern "C" __global__ void name(Sum *c, const Factor *a, const Factor *b, int m, int n, int k, int alpha) { \
    product<ending, Factor, Sum, __VA_ARGS__>(c, a, b, m, n, k, alpha);                                   \
  }
PRODUCT(square, SCALED, half, float, 16, 16, row_major)
PRODUCT(wide, SCALED, half, float, 8, 32, col_major)
PRODUCT(tall, AS_IT_IS, half, half, 32, 8, col_major)
PRODUCT(of_s8, SCALED, signed char, int, 16, 16, col_major)
PRODUCT(of_u8, SCALED, unsigned char, int, 8, 32, row_major)
PRODUCT(by_lane, BY_LANE, half, float, 16, 16, row_major)
PRODUCT(by_place, BY_PLACE, half, float, 16, 16, row_major)
PRODUCT(peeked, PEEKED, half, float, 16, 16, row_major)

// Each warp copies its own tiles of A to shared memory, with no barrier between a product and the next copy.
extern "C" __global__ void reused(float *c, const half *a, const half *b, int m, int n, int k, int alpha) {
  __shared__ __align__(32) half tiles[4][256];
  int row = blockIdx.x * 32 + threadIdx.x / 32 * 16, column = (blockIdx.y * 2 + threadIdx.y) * 16;
  half *tile = tiles[threadIdx.y * 2 + threadIdx.x / 32];
  fragment<matrix_a, 16, 16, 16, half, row_major> x;
  fragment<matrix_b, 16, 16, 16, half, row_major> y;
  fragment<accumulator, 16, 16, 16, float> total, before;
  fill_fragment(total, 1.f);
  for (int start = 0; start < k && row < m; start += 16) {
    for (int i = threadIdx.x % 32; i < 256; i += 32) tile[i] = a[(row + i / 16) * k + start + i % 16];
    __syncwarp();
    load_matrix_sync(y, b + start * n + column, n);
    load_matrix_sync(x, tile, 16);
    mma_sync(total, x, y, total);
  }
  load_matrix_sync(before, c + row * n + column, n, mem_row_major);
  for (int i = 0; i < total.num_elements; i++) total.x[i] = alpha * total.x[i] - before.x[i];
  store_matrix_sync(c + row * n + column, total, n, mem_row_major);
}

__device__ const float zeros[32] = {};
extern "C" __global__ void padded(float *c, int n) {
  fragment<accumulator, 16, 16, 16, float> total;
  fill_fragment(total, 1.f);
  for (int i = 0; i < n; i++, c += 512) {
    store_matrix_sync(c, total, 16, mem_row_major);
    c[256 + threadIdx.x] = *(i & 1 ? c + i : zeros + i);
  }
}

// Four warps share tiles of 32 by 32, in one array that is written in other types than it is read in.
extern "C" __global__ void staged(float *c, const half *a, const half *b, int m, int n, int k, int alpha) {
  __shared__ __align__(32) float sums[32][32];
  auto left = reinterpret_cast<half(*)[24]>(sums);
  auto right = reinterpret_cast<half(*)[40]>(sums[16]);
  int thread = threadIdx.y * 64 + threadIdx.x, top = blockIdx.x * 32, first = blockIdx.y * 32;
  if (top >= m || first >= n) return;
  fragment<matrix_a, 16, 16, 16, half, row_major> x;
  fragment<matrix_b, 16, 16, 16, half, row_major> y;
  fragment<accumulator, 16, 16, 16, float> total;
  fill_fragment(total, 1.f);
  for (int start = 0; start < k; start += 16) {
    if (thread < 64) *(int4 *)&left[thread / 2][thread % 2 * 8] = *(int4 *)&a[(top + thread / 2) * k + start + thread % 2 * 8];
    for (int i = thread; i < 512; i += 128) right[i / 32][i % 32] = b[(start + i / 32) * n + first + i % 32];
    __syncthreads();
    load_matrix_sync(x, left[threadIdx.x / 32 * 16], 24);
    load_matrix_sync(y, right[0] + threadIdx.y * 16, 40);
    mma_sync(total, x, y, total);
    __syncthreads();
  }
  store_matrix_sync(&sums[threadIdx.y * 16][threadIdx.x / 32 * 16], total, 32, mem_col_major);
  __syncthreads();
  for (int i = thread; i < 1024; i += 128) {
    float &element = c[(top + i / 32) * n + first + i % 32];
    element = alpha * sums[i % 32][i / 32] - element;
  }
}
