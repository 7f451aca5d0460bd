/* Runs a CUDA kernel of one-warp blocks on the CPU, each thread as a fibre.
 *
 * A fibre gives way at every shuffle, and between loading rows and releasing them. So all the
 * warps hold stale rows at once, as on a GPU. KERNEL names the kernel's source.
 */
#undef _FORTIFY_SOURCE /* which forbids a jump to another stack */
#include <setjmp.h>
#include <ucontext.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <utility>
#include <vector>

using std::max;
using std::min;

struct alignas(16) float4 {
    float x, y, z, w;
};

struct Block {
    std::vector<float4> shared;
    unsigned offered[2][LANES];
    long arrivals;
};

struct Fibre {
    ucontext_t context; /* starts it */
    jmp_buf paused;     /* resumes it, without the system call that a context costs */
    struct {
        unsigned x;
    } thread, block_index;
    Block *block;
    long meetings;
    bool has_started, has_loaded, is_done;
};

static Fibre *current;
static jmp_buf scheduler;

__attribute__((noinline)) static void give_way() {
    if (!_setjmp(current->paused)) _longjmp(scheduler, 1);
}

__attribute__((noinline)) static void give_turn(Fibre &fibre) {
    current = &fibre;
    if (_setjmp(scheduler)) return;
    if (std::exchange(current->has_started, true)) _longjmp(current->paused, 1);
    setcontext(&current->context);
}

/* Waits for the whole warp, and returns what each lane offered. */
static const unsigned *meet(unsigned own) {
    unsigned *offered = current->block->offered[current->meetings++ % 2];
    offered[current->thread.x] = own;
    current->block->arrivals++;
    while (current->block->arrivals < current->meetings * LANES) give_way();
    return offered;
}

#define threadIdx (current->thread)
#define blockIdx (current->block_index)
#define __CUDA_ARCH__ 900
#define __CUDACC_VER_MAJOR__ 12
#define __CUDACC_VER_MINOR__ 1
#define __device__
#define __global__
#define __shared__
#define __forceinline__ inline
#define __launch_bounds__(threads)
#define __expf expf
#define __logf logf
#define __ffs __builtin_ffs
#define ring_on_chip (*shared_memory()) /* turns the array's declaration into a function's */

static float __fdividef(float a, float b) { return a / b; }
static float4 make_float4(float x, float y, float z, float w) { return {x, y, z, w}; }

template <typename T> static T __shfl_sync(unsigned, T value, int lane) {
    if (LANES == 1) return value;
    unsigned bits;
    memcpy(&bits, &value, 4);
    memcpy(&value, meet(bits) + lane, 4);
    return value;
}

static float __shfl_xor_sync(unsigned mask, float value, int bits) {
    return __shfl_sync(mask, value, threadIdx.x ^ bits);
}

static void __syncwarp() { meet(0); }

static unsigned __ballot_sync(unsigned, bool vote) {
    const unsigned *votes = meet(vote);
    unsigned bits = 0;
    for (int lane = 0; lane < LANES; lane++) bits |= votes[lane] << lane;
    return bits;
}

static float4 __ldcg(const float4 *place) {
    current->has_loaded = true;
    return *place;
}

template <typename T> static T atomicAdd(T *place, T value) {
    const bool releases_row = value < 0;
    if (releases_row && std::exchange(current->has_loaded, false)) give_way();
    return std::exchange(*place, *place + value);
}

static void atomicAdd(float4 *place, float4 value) {
    *place = {place->x + value.x, place->y + value.y, place->z + value.z, place->w + value.w};
}

#include KERNEL

Slot (*shared_memory())[] { return (Slot(*)[])current->block->shared.data(); }

static void **arguments; /* the address of each, as cuLaunchKernel takes them */

template <typename... Types, size_t... index>
static void call(void (*kernel)(Types...), std::index_sequence<index...>) {
    kernel(*(Types *)arguments[index]...);
}

template <typename... Types> static void call(void (*kernel)(Types...)) {
    call(kernel, std::index_sequence_for<Types...>());
}

template <typename... Types> static std::vector<int> sizes(void (*)(Types...)) {
    return {sizeof(Types)...};
}

static void run_fibre() {
    call(train);
    current->is_done = true;
    give_way();
}

/* Returns 0, or which of the caller's beliefs about the kernel is wrong. */
extern "C" int launch(int blocks, int shared_bytes, void **values, int *value_sizes, int count) {
    if (sizes(train) != std::vector<int>(value_sizes, value_sizes + count)) return 1;
    if (shared_bytes != (RING_ON_CHIP ? SLOTS * sizeof(Slot) : 0)) return 2;
    const size_t stack_bytes = (64 << 10) + 64 * sizeof(Row);
    const std::vector<float4> unwritten(shared_bytes / 16, {NAN, NAN, NAN, NAN});
    std::vector<Block> warps(blocks, {unwritten});
    std::vector<Fibre> fibres(blocks * LANES);
    char *stacks = (char *)malloc(fibres.size() * stack_bytes);
    for (unsigned index = 0; index < fibres.size(); index++) {
        Fibre &fibre = fibres[index];
        fibre.thread.x = index % LANES, fibre.block_index.x = index / LANES;
        fibre.block = &warps[index / LANES];
        getcontext(&fibre.context);
        fibre.context.uc_stack = {stacks + index * stack_bytes, 0, stack_bytes};
        makecontext(&fibre.context, run_fibre, 0);
    }
    arguments = values;
    for (size_t running = fibres.size(); running;)
        for (Fibre &fibre : fibres) {
            if (fibre.is_done) continue;
            give_turn(fibre);
            running -= fibre.is_done;
        }
    free(stacks);
    return 0;
}
