#undef _FORTIFY_SOURCE  // its longjmp refuses to change stacks
#include "threads.h"

#include <setjmp.h>
#include <ucontext.h>

#include <cstdio>
#include <cstdlib>
#include <random>

#include "../kernels/all.cu"
#include "hopper.h"

#include "../kernels/product.cuh"

Dimensions threadIdx, blockIdx, blockDim, gridDim;
size_t sharedBytes;

void misuse(const char* what) {
    std::fprintf(stderr, "stand-in driver: %s\n", what);
    std::abort();
}

namespace {

// A lane has a stack of its own. It is entered once by swapcontext and then by
// _longjmp, which needs no system call.
struct Lane {
    jmp_buf place;
    enum { unborn, finished, exchanging, atBarrier } state;
    int exchanges;
    char stack[64 << 10];
};

Lane lanes[384];
Offer offers[2][32];  // by turns, since a lane runs one exchange ahead of those after it
Lane* running;
jmp_buf scheduler;
const std::function<void()>* body;

void yield(decltype(Lane::state) state) {
    running->state = state;
    if (!_setjmp(running->place)) _longjmp(scheduler, 1);
}

void serve() {
    for (;;) {
        yield(Lane::finished);
        (*body)();
    }
}

[[gnu::noinline]] void enter(Lane& lane) {
    ucontext_t start;
    getcontext(&start);
    start.uc_stack = {lane.stack, 0, sizeof lane.stack};
    makecontext(&start, serve, 0);
    running = &lane;
    if (!_setjmp(scheduler)) setcontext(&start);
}

[[gnu::noinline]] void resume(Lane& lane) {
    running = &lane;
    if (!_setjmp(scheduler)) _longjmp(lane.place, 1);
}

// runWarp runs the threads from first on until they have all ended or are at a barrier, and says which.
bool runWarp(unsigned first, bool starting) {
    for (;; starting = false) {
        unsigned states = 0;
        for (unsigned i = first; i < first + 32; i++) {
            if (starting && lanes[i].state == Lane::unborn) enter(lanes[i]);
            if (starting) lanes[i].exchanges = 0;
            threadIdx = {i % blockDim.x, i / blockDim.x};
            if (starting || lanes[i].state != Lane::finished) resume(lanes[i]);
            states |= 1 << lanes[i].state;
        }
        if (!(states & 1 << Lane::exchanging)) return states == 1 << Lane::finished;
        if (states & 1 << Lane::atBarrier) misuse("a warp is partly at a barrier");
    }
}

void runBlock(bool backwards) {
    unsigned warps = blockDim.x * blockDim.y / 32, ended = 0;
    for (bool starting = true; ended < warps; starting = false) {
        if (ended > 0) misuse("a warp ended while others were at a barrier");
        for (unsigned warp = 0; warp < warps; warp++) ended += runWarp(32 * (backwards ? warps - 1 - warp : warp), starting);
    }
    running = nullptr;
}

unsigned laneInWarp() { return (running - lanes) % 32; }

}  // namespace

const Offer* exchange(const float* values, int count) {
    if (!running) misuse("an exchange in a launch without teams");
    int turn = running->exchanges++ % 2;
    std::copy_n(values, count, offers[turn][laneInWarp()]);
    yield(Lane::exchanging);
    return offers[turn];
}

void meet() { yield(Lane::atBarrier); }

float __shfl_xor_sync(unsigned, float value, int distance) {
    const Offer* offered = exchange(&value, 1);
    return offered[laneInWarp() ^ distance][0];
}

// It needs all 32 threads.
bool __any_sync(unsigned, bool truth) {
    float value = truth;
    const Offer* offered = exchange(&value, 1);
    return std::any_of(offered, offered + 32, [](const Offer& offer) { return offer[0] != 0; });
}

// Items run forwards or backwards by chance, so a kernel that depends on their
// order does not repeat its results.
void runGrid(unsigned blocks, Dimensions block, size_t shared, const std::function<void()>& thread) {
    static std::mt19937 chance;
    bool backwards = chance() % 2;
    body = &thread, blockDim = block, gridDim.x = blocks, sharedBytes = shared;
    for (unsigned step = 0; step < blocks; step++) {
        blockIdx.x = backwards ? blocks - 1 - step : step;
        if (block.x == teamLanes || shared) {
            std::memset(sharedMemory, 0xff, shared);
            runBlock(backwards);
            continue;
        }
        for (unsigned item = 0; item < block.y; item++) {
            threadIdx.y = backwards ? block.y - 1 - item : item;
            for (threadIdx.x = 0; threadIdx.x < block.x; threadIdx.x++) thread();
        }
    }
}
