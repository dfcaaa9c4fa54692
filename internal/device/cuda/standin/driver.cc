// A stand-in for the CUDA driver and cuBLAS, for tests only. It is preloaded in
// front of the toolkit's stubs, and runs the real kernel source on the host.
//
// It is stricter than a GPU: work waits until the stream is synchronised, fresh
// memory holds NaN and ends at a guard page, long copies must use pinned memory, and
// every call needs the context on its thread.
//
// It offers a Hopper and a Turing card, or as many as CUDA_VISIBLE_DEVICES lists. Each claims
// KERF_STANDIN_MIB and has KERF_STANDIN_FREE_MIB to give, both 4096 by default.
// KERF_STANDIN_CAPABILITY, as 61 for 6.1, changes the second, and KERF_STANDIN_NO_PEERS keeps processes apart.
//
// Each wait adds a line to the file KERF_STANDIN_COUNTS, with the bytes that have
// since the last one gone to the card, to the host, and come from other processes.
//
// One thread at a time may use it.
#include <cublas_v2.h>
#include <cuda.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <vector>

#undef __device__
#undef __forceinline__
#include "threads.h"

namespace {

int cards() {
    const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
    if (!visible || std::strchr(visible, ',')) return 2;
    return *visible ? 1 : 0;
}

long setting(const char* variable, long usual) {
    const char* value = std::getenv(variable);
    return value ? std::atol(value) : usual;
}

size_t bytesIn(const char* variable) { return size_t(setting(variable, 4096)) << 20; }

int capabilityOf(CUdevice ordinal) { return ordinal == 0 ? 90 : setting("KERF_STANDIN_CAPABILITY", 75); }

// Allocations maps the start of each to its size.
struct Allocations : std::map<uintptr_t, size_t> {
    size_t bytes = 0;

    static size_t roundUp(size_t n, size_t multiple) { return (n + multiple - 1) / multiple * multiple; }

    uintptr_t take(size_t size) {
        size_t page = getpagesize(), usable = roundUp(size, page);
        char* base = static_cast<char*>(mmap(nullptr, usable + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
        if (base == MAP_FAILED || mprotect(base + usable, page, PROT_NONE)) misuse("the host is out of memory");
        std::memset(base, 0xff, usable);
        bytes += size;
        return emplace(uintptr_t(base + usable - roundUp(size, 16)), size).first->first;
    }

    CUresult give(uintptr_t start) {
        auto found = find(start);
        if (found == end()) return CUDA_ERROR_INVALID_VALUE;
        size_t page = getpagesize();
        munmap(reinterpret_cast<void*>(start / page * page), roundUp(found->second, page) + page);
        bytes -= found->second;
        erase(found);
        return CUDA_SUCCESS;
    }

    bool hold(uintptr_t start, size_t size) const {
        auto after = upper_bound(start);
        return after != begin() && start + size <= std::prev(after)->first + std::prev(after)->second;
    }
} device, pinned, mapped, ofPeers;

// Shared is the content of a handle: a file of the process that holds the memory.
struct Shared {
    int process, file;
    size_t bytes;
    unsigned serial;
};
std::map<uintptr_t, Shared> shared;

struct Traffic {
    size_t up, down, across;

    void count(uintptr_t to, uintptr_t from, size_t bytes) {
        if (pinned.hold(from, bytes)) up += bytes;
        if (pinned.hold(to, bytes)) down += bytes;
        if (ofPeers.hold(from, bytes)) across += bytes;
    }

    void report() {
        const char* path = std::getenv("KERF_STANDIN_COUNTS");
        if (FILE* file = path ? std::fopen(path, "a") : nullptr) {
            std::fprintf(file, "%zu %zu %zu\n", up, down, across);
            std::fclose(file);
        }
        *this = {};
    }
} traffic;

thread_local CUcontext current;
std::vector<std::function<void()>> stream;
std::map<CUfunction, size_t> sharedLimits;

CUresult enqueue(bool valid, std::function<void()> work) {
    if (!current) return CUDA_ERROR_INVALID_CONTEXT;
    if (!valid) return CUDA_ERROR_INVALID_VALUE;
    stream.push_back(std::move(work));
    return CUDA_SUCCESS;
}

bool holdsMatrix(const float* at, int rows, int cols, int leading) {
    return rows > 0 && cols > 0 && leading >= rows && device.hold(uintptr_t(at), 4 * (size_t(cols - 1) * leading + rows));
}

}  // namespace

// Only one kernel may touch pinned memory, or the counts would miss bytes.
void inspect(const std::string& kernel, const void* pointer) {
    if (pinned.hold(uintptr_t(pointer), 1) && kernel != "copyWords") misuse("a kernel was given pinned memory");
}

CUresult cuInit(unsigned) { return cards() ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE; }

CUresult cuDeviceGetCount(int* count) {
    *count = cards();
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice* found, int ordinal) {
    *found = ordinal;
    return ordinal >= 0 && ordinal < cards() ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceGetName(char* name, int room, CUdevice) {
    std::snprintf(name, room, "stand-in, not a GPU");
    return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(size_t* bytes, CUdevice) {
    *bytes = bytesIn("KERF_STANDIN_MIB");
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice ordinal) {
    switch (attribute) {
        case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: *value = 132; return CUDA_SUCCESS;
        case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: *value = capabilityOf(ordinal) / 10; return CUDA_SUCCESS;
        case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: *value = capabilityOf(ordinal) % 10; return CUDA_SUCCESS;
        default: return CUDA_ERROR_INVALID_VALUE;
    }
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice) {
    *context = reinterpret_cast<CUcontext>(&device);
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context) {
    current = context;
    return CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule* module, const void*) {
    *module = reinterpret_cast<CUmodule>(&kernels());
    return current ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule, const char* name) {
    if (!kernels().count(name)) return CUDA_ERROR_NOT_FOUND;
    *function = reinterpret_cast<CUfunction>(&kernels()[name]);
    return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
    sharedLimits[function] = value;
    return attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES && value <= 227 << 10 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuStreamSynchronize(CUstream) {
    if (!current) return CUDA_ERROR_INVALID_CONTEXT;
    for (auto& work : stream) work();
    stream.clear();
    traffic.report();
    return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr* at, size_t bytes) {
    if (!current) return CUDA_ERROR_INVALID_CONTEXT;
    if (bytes == 0) return CUDA_ERROR_INVALID_VALUE;
    if (device.bytes + bytes > bytesIn("KERF_STANDIN_FREE_MIB")) return CUDA_ERROR_OUT_OF_MEMORY;
    *at = device.take(bytes);
    return CUDA_SUCCESS;
}

// The driver does not promise to wait for work that uses the memory.
CUresult cuMemFree(CUdeviceptr at) {
    if (!current) return CUDA_ERROR_INVALID_CONTEXT;
    if (auto gone = shared.extract(at)) {
        if (ftruncate(gone.mapped().file, 0)) misuse("shared memory cannot be freed");  // a peer that still reads it dies
        close(gone.mapped().file);
    }
    return device.give(at);
}

// It moves an allocation of whole pages into a file, at the same address.
CUresult cuIpcGetMemHandle(CUipcMemHandle* handle, CUdeviceptr at) {
    static unsigned serial;
    if (!current) return CUDA_ERROR_INVALID_CONTEXT;
    if (!device.count(at) || at % getpagesize()) return CUDA_ERROR_INVALID_VALUE;
    if (!shared.count(at)) {
        void* start = reinterpret_cast<void*>(at);
        Shared s = {getpid(), memfd_create("stand-in", MFD_CLOEXEC), device[at], ++serial};
        if (write(s.file, start, s.bytes) != ssize_t(s.bytes)) misuse("memory cannot be shared");
        mmap(start, s.bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, s.file, 0);
        shared[at] = s;
    }
    *handle = {};
    std::memcpy(handle, &shared[at], offsetof(Shared, serial) + sizeof serial);
    return CUDA_SUCCESS;
}

CUresult cuIpcOpenMemHandle(CUdeviceptr* at, CUipcMemHandle handle, unsigned flags) {
    Shared s;
    std::memcpy(&s, &handle, sizeof s);
    if (!current || s.process == getpid()) return CUDA_ERROR_INVALID_CONTEXT;
    if (flags != CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS) return CUDA_ERROR_INVALID_VALUE;
    if (setting("KERF_STANDIN_NO_PEERS", 0)) return CUDA_ERROR_PEER_ACCESS_UNSUPPORTED;
    int file = open(("/proc/" + std::to_string(s.process) + "/fd/" + std::to_string(s.file)).c_str(), O_RDONLY);
    if (file < 0) return CUDA_ERROR_INVALID_HANDLE;
    *at = ofPeers.take(s.bytes);
    mmap(reinterpret_cast<void*>(*at), s.bytes, PROT_READ, MAP_SHARED | MAP_FIXED, file, 0);
    close(file);
    return CUDA_SUCCESS;
}

CUresult cuIpcCloseMemHandle(CUdeviceptr at) { return current ? ofPeers.give(at) : CUDA_ERROR_INVALID_CONTEXT; }

CUresult cuMemAllocHost(void** at, size_t bytes) {
    *at = reinterpret_cast<void*>(pinned.take(bytes));
    return current ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
}

// What kernels read of this memory is not counted.
CUresult cuMemHostAlloc(void** at, size_t bytes, unsigned flags) {
    if (!current) return CUDA_ERROR_INVALID_CONTEXT;
    if (bytes == 0 || flags != CU_MEMHOSTALLOC_DEVICEMAP) return CUDA_ERROR_INVALID_VALUE;
    *at = reinterpret_cast<void*>(mapped.take(bytes));
    return CUDA_SUCCESS;
}

CUresult cuMemFreeHost(void* at) { return current ? mapped.give(uintptr_t(at)) : CUDA_ERROR_INVALID_CONTEXT; }

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream) {
    bool readable = device.hold(from, bytes) || pinned.hold(from, bytes) || ofPeers.hold(from, bytes);
    bool valid = (device.hold(to, bytes) && readable) || (pinned.hold(to, bytes) && device.hold(from, bytes));
    traffic.count(to, from, bytes);
    return enqueue(valid, [=] { std::memcpy(reinterpret_cast<void*>(to), reinterpret_cast<void*>(from), bytes); });
}

CUresult cuMemsetD32Async(CUdeviceptr to, unsigned value, size_t count, CUstream) {
    return enqueue(device.hold(to, 4 * count), [=] { std::fill_n(reinterpret_cast<unsigned*>(to), count, value); });
}

CUresult cuLaunchKernel(CUfunction function, unsigned gridX, unsigned gridY, unsigned gridZ, unsigned blockX, unsigned blockY, unsigned blockZ,
                        unsigned shared, CUstream, void** parameters, void**) {
    bool valid = gridX > 0 && gridY == 1 && gridZ == 1 && blockX * blockY > 0 && blockX * blockY <= (shared ? 384 : 256) && blockZ == 1 &&
                 shared <= sharedLimits[function];
    if (function == reinterpret_cast<CUfunction>(&kernels()["copyWords"])) {
        auto word = [&](int i) { return *static_cast<uintptr_t*>(parameters[i]); };
        traffic.count(word(1), word(2), 4 * word(0));
    }
    auto thread = (*reinterpret_cast<Binder*>(function))(parameters);
    return enqueue(valid, [=] { runGrid(gridX, {blockX, blockY}, shared, thread); });
}

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
    *handle = reinterpret_cast<cublasHandle_t>(&stream);
    return current ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_NOT_INITIALIZED;
}

// C = alpha·op(A)·op(B) + beta·C, in column-major order.
cublasStatus_t cublasSgemm(cublasHandle_t, cublasOperation_t turnA, cublasOperation_t turnB, int m, int n, int k, const float* alpha,
                           const float* a, int lda, const float* b, int ldb, const float* beta, float* c, int ldc) {
    bool valid = (turnA ? holdsMatrix(a, k, m, lda) : holdsMatrix(a, m, k, lda)) && (turnB ? holdsMatrix(b, n, k, ldb) : holdsMatrix(b, k, n, ldb)) &&
                 holdsMatrix(c, m, n, ldc);
    CUresult result = enqueue(valid, [=, alpha = *alpha, beta = *beta] {
        std::vector<float> column(m);
        for (size_t j = 0; j < size_t(n); j++) {
            std::fill(column.begin(), column.end(), 0.0f);
            for (size_t p = 0; p < size_t(k); p++) {
                float factor = turnB ? b[p * ldb + j] : b[j * ldb + p];
                for (size_t i = 0; i < size_t(m); i++) column[i] += factor * (turnA ? a[i * lda + p] : a[p * lda + i]);
            }
            for (size_t i = 0; i < size_t(m); i++) c[j * ldc + i] = alpha * column[i] + (beta == 0 ? 0 : beta * c[j * ldc + i]);
        }
    });
    return result == CUDA_SUCCESS ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE;
}
