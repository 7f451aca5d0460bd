/* All that native code asks of the operating system: a lock to sleep on, and a file at an offset.
 *
 * `w2v_read_at` and `w2v_write_at` are as pread and pwrite, except that Windows moves the file's
 * position.
 */
#ifndef W2V_SYSTEM_H
#define W2V_SYSTEM_H

#include <errno.h>
#include <stdint.h>

#ifndef _WIN32

#include <pthread.h>
#include <unistd.h>

#define w2v_read_at pread
#define w2v_write_at pwrite

typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
} W2VMonitor;

static inline void w2v_monitor_init(W2VMonitor *monitor) {
    pthread_mutex_init(&monitor->lock, NULL);
    pthread_cond_init(&monitor->changed, NULL);
}

static inline void w2v_monitor_destroy(W2VMonitor *monitor) {
    pthread_cond_destroy(&monitor->changed);
    pthread_mutex_destroy(&monitor->lock);
}

#define w2v_lock(monitor) pthread_mutex_lock(&(monitor)->lock)
#define w2v_unlock(monitor) pthread_mutex_unlock(&(monitor)->lock)
#define w2v_sleep(monitor) pthread_cond_wait(&(monitor)->changed, &(monitor)->lock)
#define w2v_wake_all(monitor) pthread_cond_broadcast(&(monitor)->changed)

#else

#define WIN32_LEAN_AND_MEAN
#include <io.h>
#include <windows.h>

static inline int64_t w2v_transfer(int file, void *buffer, int64_t size, int64_t offset,
                                   int is_write) {
    const HANDLE handle = (HANDLE)_get_osfhandle(file);
    OVERLAPPED place = {.Offset = (DWORD)offset, .OffsetHigh = (DWORD)(offset >> 32)};
    DWORD wanted = (DWORD)(size < INT32_MAX ? size : INT32_MAX), done;
    if (is_write ? WriteFile(handle, buffer, wanted, &done, &place)
                 : ReadFile(handle, buffer, wanted, &done, &place))
        return done;
    const DWORD error = GetLastError();
    if (error == ERROR_HANDLE_EOF) return 0;
    errno = error == ERROR_DISK_FULL || error == ERROR_HANDLE_DISK_FULL ? ENOSPC : EIO;
    return -1;
}

#define w2v_read_at(...) w2v_transfer(__VA_ARGS__, 0)
#define w2v_write_at(...) w2v_transfer(__VA_ARGS__, 1)

typedef struct {
    SRWLOCK lock;
    CONDITION_VARIABLE changed;
} W2VMonitor;

static inline void w2v_monitor_init(W2VMonitor *monitor) {
    InitializeSRWLock(&monitor->lock);
    InitializeConditionVariable(&monitor->changed);
}

static inline void w2v_monitor_destroy(W2VMonitor *monitor) { (void)monitor; }

#define w2v_lock(monitor) AcquireSRWLockExclusive(&(monitor)->lock)
#define w2v_unlock(monitor) ReleaseSRWLockExclusive(&(monitor)->lock)
#define w2v_sleep(monitor) \
    SleepConditionVariableSRW(&(monitor)->changed, &(monitor)->lock, INFINITE, 0)
#define w2v_wake_all(monitor) WakeAllConditionVariable(&(monitor)->changed)

#endif
#endif
