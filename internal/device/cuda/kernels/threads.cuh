// How threads share work. A block's y axis runs over items (rows, or segments
// of edges) and its x axis over one item's columns, so neighbouring threads
// touch neighbouring memory at any width. No two threads add to one place:
// every sum has a fixed order.

#ifndef BOUNDED_KERNEL
#define BOUNDED_KERNEL(bounds, name, ...) extern "C" __global__ void __launch_bounds__ bounds name(__VA_ARGS__)
#endif
#define KERNEL(name, ...) BOUNDED_KERNEL((256), name, __VA_ARGS__)
#define INLINE static __device__ __forceinline__

template <class T> using In = const T* __restrict__;
template <class T> using Out = T* __restrict__;

// Floats<4> moves in one 16-byte access.
template <int N> struct alignas(N < 4 ? 4 * N : 16) Floats {
    static constexpr int size = N;
    float v[N];
};

#define EACH(k, count) _Pragma("unroll") for (int k = 0; k < (count); k++)

template <class F> INLINE F load(const float* at) { return *reinterpret_cast<const F*>(at); }
template <class F> INLINE void store(float* at, F values) { *reinterpret_cast<F*>(at) = values; }

template <class F> INLINE F loadOr(const float* vector, int column, float absent) {
    F values;
    EACH(k, F::size) values.v[k] = absent;
    return vector ? load<F>(vector + column) : values;
}

template <class T> INLINE T* rowOf(T* matrix, int row, int cols) { return matrix + size_t(unsigned(row)) * unsigned(cols); }

INLINE int itemOfThread() { return blockIdx.x * blockDim.y + threadIdx.y; }

// widest calls body with the widest Floats that divides width.
template <class Body> INLINE void widest(int width, Body body) {
    if (width % 4 == 0) {
        body(Floats<4>{});
    } else {
        body(Floats<1>{});
    }
}

// eachColumn visits this thread's share of an item's columns, F::size at a time.
template <class F, class Visit> INLINE void eachColumn(int cols, Visit visit) {
    for (int column = threadIdx.x * F::size; column < cols; column += blockDim.x * F::size) visit(column);
}

// A kernel that sums along an item is launched with one team per item. Eight
// lanes read a whole cache line at once, and waste little on narrow rows.
constexpr int teamLanes = 8;

// The teams of a warp shuffle together, as one alone would be much slower.
constexpr unsigned wholeWarp = ~0u;

template <class Join> INLINE float acrossTeam(float value, Join join) {
    EACH(k, 3) value = join(value, __shfl_xor_sync(wholeWarp, value, 1 << k));
    return value;
}

struct Sum {
    __device__ float operator()(float a, float b) const { return a + b; }
};
struct Larger {
    __device__ float operator()(float a, float b) const { return fmaxf(a, b); }
};
