// The twin of kernels/hopper.cuh. A product is done at once, so only its barriers can be seen to be missing.
#pragma once

alignas(128) inline Floats<4> sharedMemory[(227 << 10) / 16];

struct Panel {
    float v[32];
};

inline unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
inline float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }

inline void multiplyPanel(Panel& d, Floats<4> a, const Floats<4>* b, int stride, bool keep) {
    auto leading = [](float x) { return __uint_as_float(__float_as_uint(x) & 0xffffe000); };
    if (sizeof a * (b + stride + 64 - sharedMemory) > sharedBytes) misuse("a product reads past the block's shared memory");
    const Offer* quad = exchange(a.v, 4) + threadIdx.x % 32 / 4 * 4;
    for (int i = 0; i < 32; i++) {
        int h = i / 2 % 2, column = i / 4 * 8 + threadIdx.x % 4 * 2 + i % 2;
        float sum = 0;
        EACH(q, 2) EACH(t, 4) sum += leading(quad[t][2 * q + h]) * leading(b[q * stride + column].v[t]);
        d.v[i] = sum + (keep ? d.v[i] : 0);
    }
}

inline void addTo(float* at, Floats<4> x) {
    Floats<4> sum = load<Floats<4>>(at);
    EACH(k, 4) sum.v[k] += x.v[k];
    store(at, sum);
}

template <class T> void pin(T&) {}
inline void beginProducts() {}
inline void endProducts() {}
inline void awaitProducts() {}
inline void publish() {}
template <int> void giveRegisters() {}
template <int> void takeRegisters() {}
