// What the kernels' source needs of CUDA C++, on the host. Threads run one
// after the other; those of a warp take turns at each exchange, and warps at each barrier.
#pragma once
#include <math.h>

#include <algorithm>
#include <cstring>
#include <functional>
#include <map>
#include <string>
#include <tuple>
#include <utility>

#define __device__
#define __forceinline__ inline
using std::max;
using std::min;

template <class T> T atomicAdd(T* at, T value) { return std::exchange(*at, *at + value); }
template <class T> T atomicMin(T* at, T value) { return std::exchange(*at, min(*at, value)); }

struct Dimensions {
    unsigned x, y;
};
extern Dimensions threadIdx, blockIdx, blockDim, gridDim;
extern size_t sharedBytes;

// exchange waits until every thread of the warp has made an offer, and returns them all.
using Offer = float[4];
const Offer* exchange(const float* values, int count);

float __shfl_xor_sync(unsigned mask, float value, int distance);
bool __any_sync(unsigned mask, bool truth);
void meet();
#define __expf expf

[[noreturn]] void misuse(const char* what);

// runGrid calls thread for every thread of a launch.
void runGrid(unsigned blocks, Dimensions block, size_t shared, const std::function<void()>& thread);

// inspect sees each pointer that a kernel is given, and no other parameter.
void inspect(const std::string& kernel, const void* pointer);
inline void inspect(const std::string&, double) {}

// A Binder copies a launch's parameters, as the driver does, and returns the body of its threads.
using Binder = std::function<std::function<void()>(void** parameters)>;

inline std::map<std::string, Binder>& kernels() {
    static std::map<std::string, Binder> byName;
    return byName;
}

template <class... Parameters> bool enrol(const char* name, void (*kernel)(Parameters...)) {
    kernels()[name] = [name, kernel](void** next) -> std::function<void()> {
        std::tuple<Parameters...> values;
        std::apply([&](auto&... value) { (std::memcpy(&value, *next++, sizeof value), ...); }, values);
        std::apply([&](auto... value) { (inspect(name, value), ...); }, values);
        return [kernel, values] { std::apply(kernel, values); };
    };
    return true;
}

#define BOUNDED_KERNEL(bounds, name, ...)          \
    static void name(__VA_ARGS__);                 \
    static bool name##Known = enrol(#name, name); \
    static void name(__VA_ARGS__)
