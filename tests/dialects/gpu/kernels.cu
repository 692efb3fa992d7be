#include "portable.h"

template <class T> DEVICE void exchange(T &one, T &other) {
  T kept = one;
  one = other;
  other = kept;
}

// Two buffers that swap roles.
KERNEL scan(int *out, const int *in) {
  SHARED int buffers[2][64];
  int *from = buffers[0], *to = buffers[1], t = thread();
  from[t] = in[position()];
  sync();
  for (int step = 1; step < threads(); step *= 2) {
    to[t] = from[t] + (t >= step ? from[t - step] : 0);
    sync();
    exchange(from, to);
  }
  out[position()] = from[t];
}

KERNEL transpose(float *out, const float *in, int rows, int columns) {
  SHARED float tile[8][9];
  if (position(1) < rows && position(0) < columns) tile[thread(1)][thread(0)] = in[position(1) * columns + position(0)];
  sync();
  int row = block(0) * 8 + thread(1), column = block(1) * 8 + thread(0);
  if (row < columns && column < rows) out[row * rows + column] = tile[thread(0)][thread(1)];
}

CONSTANT float weights[5] = {1, -2, 3, -4, 5};

struct View {
  const float *data;
  int size;
  DEVICE float operator[](int at) const { return at < 0 || at >= size ? 0 : data[at]; }
};

template <class F> DEVICE void five_times(F body) {
  for (int k = 0; k < 5; ++k) body(k);
}

// The pointer travels through a struct, a lambda's captures and `this`.
KERNEL stencil(float *out, const float *in, int size) {
  View view{in, size};
  float sum = 0;
  five_times([&, view](int k) { sum += weights[k] * view[position() + k - 2]; });
  if (position() < size) out[position()] = sum;
}

KERNEL sort_rows(int *rows) {
  int row[8];
  for (int k = 0; k < 8; ++k) row[k] = rows[8 * position() + k];
  for (int end = 1; end < 8; ++end)
    for (int k = end; k && row[k] < row[k - 1]; --k) exchange(row[k], row[k - 1]);
  __builtin_memcpy(rows + 8 * position(), row, sizeof row);
}

struct Circle {
  char sign;
  double radius;
  float center[2];
};

static DEVICE __attribute__((noinline)) float distance(Circle circle, const float *point) {
  circle.center[0] -= point[0], circle.center[1] -= point[1];
  return circle.sign * (square_root(circle.center[0] * circle.center[0] + circle.center[1] * circle.center[1]) - circle.radius);
}

KERNEL distances(float *out, const float *points, Circle circle) {
  out[position()] = distance(circle, points + 2 * position()) + distance(circle, circle.center);
}

extern SHARED int words[];
extern SHARED unsigned char bytes[];

static DEVICE __attribute__((noinline)) int mirrored(int t) { return words[threads() - 1 - t] + bytes[4 * t]; }

KERNEL reverse(int *data) {
  words[thread()] = data[position()];
  sync();
  data[position()] = mirrored(thread());
}

KERNEL histogram(unsigned *counts, float *total, const unsigned char *data, int size) {
  SHARED unsigned bins[16];
  if (thread() < 16) bins[thread()] = 0;
  sync();
  for (int at = position(); at < size; at += blocks() * threads()) add_to(&bins[data[at] % 16], 1u);
  sync();
  if (thread() < 16) add_to(counts + thread(), bins[thread()]), add_to(total, (float)bins[thread()]);
  device_fence();
}

KERNEL grid(int *out) {
  int x = position(0), y = position(1), z = position(2);
  out[(z * blocks(1) * threads(1) + y) * blocks(0) * threads(0) + x] = 10000 * z + 100 * y + x;
}

#ifdef WARP
KERNEL warp_sums(int *out, const int *in) {
  int sum = in[position()];
  for (int by = WARP / 2; by; by /= 2) sum += shuffle_down(sum, by);
  if (lane() == 0) out[position() / WARP] = sum;
}

KERNEL ranks(int *in_warp, int *in_block, const int *in) {
  in_warp[position()] = __builtin_popcountl(ballot(in[position()] > 0) & (1ul << lane()) - 1);
  in_block[position()] = sync_count(in[position()] > 0);
}
#endif

#ifdef ANYWHERE
extern "C" DEVICE int printf(const char *, ...);
#ifdef __NVPTX__
extern "C" DEVICE int vprintf(const char *, const char *);
#endif

KERNEL report(int number) { printf("%d %s %5.2f %lu %c%%\n", number, "and", 1.5f * number, 1ul << 40, 'x'); }

static DEVICE int twice(const int *at) { return 2 * *at; }
static DEVICE int negated(const int *at) { return -*at; }

// No one address space will do, and the callee is not known either.
KERNEL anywhere(int *out, const int *in) {
  SHARED int tile[64];
  int own = position();
  tile[thread()] = 1000 + thread();
  const int *places[] = {in + position(), tile + thread(), &own};
  out[position()] = (position() % 2 ? twice : negated)(places[position() % 3]);
}
#endif
