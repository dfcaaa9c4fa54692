#undef _FORTIFY_SOURCE  // its longjmp refuses to change stacks
#include "threads.h"

#include <setjmp.h>
#include <ucontext.h>

#include <cstdio>
#include <cstdlib>
#include <random>

#include "../kernels/all.cu"

Dimensions threadIdx, blockIdx, blockDim;

void misuse(const char* what) {
    std::fprintf(stderr, "stand-in driver: %s\n", what);
    std::abort();
}

namespace {

// A lane has a stack of its own. It is entered once by swapcontext and then by
// _longjmp, which needs no system call.
struct Lane {
    jmp_buf place;
    bool finished;
    int shuffles;
    float offered[2];  // by turns, since a lane runs one shuffle ahead of those after it
    char stack[64 << 10];
};

Lane lanes[teamLanes];
Lane* running;
jmp_buf scheduler;
const std::function<void()>* body;

void yield() {
    if (!_setjmp(running->place)) _longjmp(scheduler, 1);
}

void serve() {
    for (;;) {
        yield();
        (*body)();
        running->finished = true;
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

void runTeam() {
    if (!lanes[0].finished) {
        for (Lane& lane : lanes) enter(lane);
    }
    for (Lane& lane : lanes) lane.finished = false, lane.shuffles = 0;
    while (!lanes[0].finished) {
        for (threadIdx.x = 0; threadIdx.x < teamLanes; threadIdx.x++) resume(lanes[threadIdx.x]);
        for (Lane& lane : lanes) {
            if (lane.finished != lanes[0].finished) misuse("a lane left while its team was shuffling");
        }
    }
    running = nullptr;
}

}  // namespace

float __shfl_xor_sync(unsigned mask, float value, int distance) {
    unsigned inWarp = (threadIdx.y * blockDim.x + threadIdx.x) % 32;
    if (!running || distance >= teamLanes || mask != 0xffu << (inWarp & ~7u)) misuse("a shuffle outside a team");
    int turn = running->shuffles++ % 2;
    running->offered[turn] = value;
    yield();
    return lanes[threadIdx.x ^ distance].offered[turn];
}

// Items run forwards or backwards by chance, so a kernel that depends on their
// order does not repeat its results.
void runGrid(Dimensions grid, Dimensions block, const std::function<void()>& thread) {
    static std::mt19937 chance;
    bool backwards = chance() % 2;
    body = &thread, blockDim = block;
    for (blockIdx.y = 0; blockIdx.y < grid.y; blockIdx.y++) {
        for (unsigned step = 0, items = grid.x * block.y; step < items; step++) {
            unsigned item = backwards ? items - 1 - step : step;
            blockIdx.x = item / block.y, threadIdx.y = item % block.y;
            if (block.x == teamLanes) {
                runTeam();
            } else {
                for (threadIdx.x = 0; threadIdx.x < block.x; threadIdx.x++) thread();
            }
        }
    }
}
