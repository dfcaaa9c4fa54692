// The instructions of Hopper's tensor cores. The stand-in driver has its own twin of this file.

extern __shared__ __align__(128) Floats<4> sharedMemory[];

// Panel is a thread's share of a [64, 64] product of its group of 128 threads. With
// r = 16·warp + lane/4 and t = lane%4, v[4j + 2h + e] is row r + 8h, column 8j + 2t + e.
struct Panel {
    float v[32];
};

#define EIGHT(i) "+f"(d.v[i]), "+f"(d.v[i + 1]), "+f"(d.v[i + 2]), "+f"(d.v[i + 3]), "+f"(d.v[i + 4]), "+f"(d.v[i + 5]), "+f"(d.v[i + 6]), "+f"(d.v[i + 7])

// multiplyPanel queues d = a·b + (keep ? d : 0) over a depth of 8, reading the leading 11 bits of each
// factor. a.v[2q + h] is row r + 8h at depth 4q + t, and b[q·stride + n] is column n at the depths from 4q.
INLINE void multiplyPanel(Panel& d, Floats<4> a, const Floats<4>* b, int stride, bool keep) {
    // In units of 16 bytes: the start, the step in depth and the step over 8 columns.
    unsigned long long descriptor = (unsigned(__cvta_generic_to_shared(b)) >> 4) + (stride << 16) | 8ull << 32;
    asm volatile(
        "{ .reg .pred keep; setp.ne.b32 keep, %37, 0;\n"
        "wgmma.mma_async.sync.aligned.m64n64k8.f32.tf32.tf32 "
        "{%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,%18,%19,%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,%30,%31}, "
        "{%32,%33,%34,%35}, %36, keep, 1, 1; }"
        : EIGHT(0), EIGHT(8), EIGHT(16), EIGHT(24)
        : "r"(__float_as_uint(a.v[0])), "r"(__float_as_uint(a.v[1])), "r"(__float_as_uint(a.v[2])), "r"(__float_as_uint(a.v[3])), "l"(descriptor),
          "r"(int(keep)));
}

// pin keeps the compiler from moving work on values across the instructions around it.
template <class T> INLINE void pin(T& values) { EACH(i, int(sizeof values / 4)) asm volatile("" : "+f"(values.v[i])::"memory"); }

INLINE void beginProducts() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
INLINE void endProducts() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }
INLINE void awaitProducts() { asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory"); }

// publish lets the tensor cores see what this thread has written to shared memory, after the next barrier.
INLINE void publish() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }

// meet is a barrier for a block's three groups, which may each be at another place in the code.
INLINE void meet() { asm volatile("barrier.sync 1, 384;" ::: "memory"); }

// addTo leaves the addition to the cache, so the thread does not wait for what was there.
INLINE void addTo(float* at, Floats<4> x) {
    asm volatile("red.global.add.v4.f32 [%0], {%1,%2,%3,%4};" ::"l"(at), "f"(x.v[0]), "f"(x.v[1]), "f"(x.v[2]), "f"(x.v[3]) : "memory");
}

// Groups trade registers, so that each of its threads has Count.
template <int Count> INLINE void giveRegisters() { asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(Count)); }
template <int Count> INLINE void takeRegisters() { asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(Count)); }
