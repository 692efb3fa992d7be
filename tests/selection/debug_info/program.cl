// One of each thing that debug info describes. As C++ for OpenCL, it has classes too.
typedef unsigned int word;
typedef word count;
typedef struct { float4 near; int8 far; } Pair;
enum Sign { MINUS = -1, PLUS = 1 };
union Bits { float real; uint whole; };
struct Link { struct Link *next; int value; uchar low, high; };

constant int primes[2][3] = {{2, 3, 5}, {7, 11, 13}};

static int square(int x) { return x * x; }

static int sum_of_squares(const struct Link *link) {
    int total = 0;
    #pragma nounroll
    for (; link; link = link->next) {
        int term = square(link->value);
        total += term + link->high;
    }
    return total;
}

__attribute__((noinline)) int last_lane(Pair pair) { return pair.far.s7 + (int)pair.near.w; }

#ifdef __OPENCL_CPP_VERSION__
namespace shapes {
struct Base { int base; };
template <typename T> class Box : public Base {
  public:
    struct Side { T length; } side;
    static constexpr int corners = 4;
    T area(const T &scale) const { return side.length * scale + base; }
};
}
static int scaled(int x) {
    shapes::Box<int> box;
    box.base = 0;
    box.side.length = x;
    auto twice = [&](int scale) { return box.area(scale); };
    return twice(2);
}
#else
static int scaled(int x) { return 2 * x; }
#endif

kernel void blend(global int *__restrict out, global const volatile void *raw) {
    local int shared[4];
    count i = get_global_id(0);
    int x = ((global const volatile int *)raw)[i];
    shared[i] = x;
    barrier(CLK_LOCAL_MEM_FENCE);
    struct Link tail = {0, shared[3 - i], 1, 2}, head = {&tail, x, 3, 4};
    enum Sign sign = x & 1 ? MINUS : PLUS;
    union Bits bits = {(float)x};
    bool is_big = x > 10;
    Pair pair = {(float4)(bits.real), (int8)(primes[is_big][i % 3])};
    out[i] = sign * sum_of_squares(&head) + last_lane(pair) + scaled(x) + (bits.whole >> 23);
}
