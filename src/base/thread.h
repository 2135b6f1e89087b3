/* Threads and clocks. Mutexes and condition variables are pthreads' own on every platform. */
#ifndef PRT_THREAD_H
#define PRT_THREAD_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Call before starting a thread that outlives the call, so that unloading the library cannot pull
 * the code from under it. Hold no lock: this takes the loader's, as a constructor has. */
void prt_stay_loaded(void);

/* Starts a joinable thread that takes none of the process's signals. */
bool prt_thread_start(pthread_t *thread, void *(*run)(void *), void *argument);

/* Unlike the system's own, it is never given to a later thread. */
uint64_t prt_thread_number(void);

/* How many processors this process may run on. */
uint32_t prt_processor_count(void);
/* The machine's memory, in bytes. */
uint64_t prt_physical_memory(void);

/* Runs `task` for each index below `count`, on the caller and up to a thread a processor. */
void prt_parallel_for(size_t count, void (*task)(void *context, size_t index), void *context);

/* Monotonic time. */
int64_t prt_now_ns(void);
void prt_sleep_ns(int64_t duration);

/* The prt_now_ns time at which a public timeout expires; INT64_MAX for never. */
int64_t prt_deadline(int64_t timeout_ms);
/* Waits like pthread_cond_wait, spurious wake-ups included. False once the deadline has passed. */
bool prt_cond_wait_until(pthread_cond_t *cond, pthread_mutex_t *mutex, int64_t deadline);

/* Rises by one in the child of each fork made after prt_watch_forks was first called. Threads and
 * driver state belong to the generation that made them. */
extern atomic_uint prt_fork_generation;
void prt_watch_forks(void);

/* A fork waits for the threads that are between these two, so that its child finds their work whole
 * and their locks free. They must not nest. */
void prt_delay_forks(void);
void prt_allow_forks(void);

/* The process-wide locks. They are held while libraries load, so another thread may well fork
 * meanwhile; the child finds them free. What they guard must become valid by one last store. */
typedef enum { PRT_LOCK_DEVICES, PRT_LOCK_DRIVER, PRT_LOCK_TOOLS, PRT_LOCK_COUNT } prt_global_lock;
void prt_lock_global(prt_global_lock which);
void prt_unlock_global(prt_global_lock which);
/* For the platform's code, in the child of a fork. */
void prt_after_fork(void);

/* Calls `destroy`, which may wait for threads. In a DLL's destructor on Windows no thread can start
 * or end, so there it is called later, on another thread, or never if the process is exiting. */
void prt_destroy_when_safe(void (*destroy)(void *handle), void *handle);

#endif
