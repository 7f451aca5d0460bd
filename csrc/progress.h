/* Lets threads wait until a number of tasks are done. */
#include "system.h"

/* Looks up to `spins` times, and then sleeps. */
static inline void w2v_wait_for(W2VMonitor *progress, int64_t *done, int64_t tasks, int spins) {
    do {
        if (__atomic_load_n(done, __ATOMIC_ACQUIRE) >= tasks) return;
#ifdef __x86_64__
        __builtin_ia32_pause();
#endif
    } while (spins-- > 0);
    w2v_lock(progress);
    while (__atomic_load_n(done, __ATOMIC_ACQUIRE) < tasks) w2v_sleep(progress);
    w2v_unlock(progress);
}

/* Counts one task. The one that brings the count to `phase_stop` wakes those that wait. */
static inline void w2v_finish_task(W2VMonitor *progress, int64_t *done, int64_t phase_stop) {
    if (__atomic_add_fetch(done, 1, __ATOMIC_ACQ_REL) < phase_stop) return;
    w2v_lock(progress);
    w2v_wake_all(progress);
    w2v_unlock(progress);
}
