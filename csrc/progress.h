/* Lets threads wait until a number of tasks are done. */
#include <pthread.h>
#include <stdint.h>

typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t advanced;
} W2VProgress;

static inline void w2v_progress_init(W2VProgress *progress) {
    pthread_mutex_init(&progress->lock, NULL);
    pthread_cond_init(&progress->advanced, NULL);
}

static inline void w2v_progress_destroy(W2VProgress *progress) {
    pthread_cond_destroy(&progress->advanced);
    pthread_mutex_destroy(&progress->lock);
}

/* Looks up to `spins` times, and then sleeps. */
static inline void w2v_wait_for(W2VProgress *progress, int64_t *done, int64_t tasks, int spins) {
    do {
        if (__atomic_load_n(done, __ATOMIC_ACQUIRE) >= tasks) return;
#ifdef __x86_64__
        __builtin_ia32_pause();
#endif
    } while (spins-- > 0);
    pthread_mutex_lock(&progress->lock);
    while (__atomic_load_n(done, __ATOMIC_ACQUIRE) < tasks)
        pthread_cond_wait(&progress->advanced, &progress->lock);
    pthread_mutex_unlock(&progress->lock);
}

/* Counts one task. The one that brings the count to `phase_stop` wakes those that wait. */
static inline void w2v_finish_task(W2VProgress *progress, int64_t *done, int64_t phase_stop) {
    if (__atomic_add_fetch(done, 1, __ATOMIC_ACQ_REL) < phase_stop) return;
    pthread_mutex_lock(&progress->lock);
    pthread_cond_broadcast(&progress->advanced);
    pthread_mutex_unlock(&progress->lock);
}
