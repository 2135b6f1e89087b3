#include "base/thread.h"

#include <dlfcn.h>
#include <sched.h>
#include <signal.h>
#include <unistd.h>

/* NVIDIA's compilers recurse deeply, and the default follows the caller's ulimit. */
enum { STACK_SIZE = 16 << 20 };

/* Not pthread_once: a second caller may be a constructor, which holds the lock that dlopen needs.
 * Not RTLD_NODELETE: if the caller is a destructor, that makes its dlclose abort the process. */
void prt_stay_loaded(void) {
    static atomic_bool is_pinned;
    if (is_pinned)
        return;
    Dl_info self;
    if (dladdr(&prt_fork_generation, &self))
        dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    is_pinned = true;
}

bool prt_thread_start(pthread_t *thread, void *(*run)(void *), void *argument) {
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes))
        return false;
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    sigset_t blocked, before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    bool started = pthread_create(thread, &attributes, run, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return started;
}

uint32_t prt_processor_count(void) {
    cpu_set_t allowed[8];
    if (sched_getaffinity(0, sizeof allowed, allowed))
        return 1;
    return (uint32_t)CPU_COUNT_S(sizeof allowed, allowed);
}

uint64_t prt_physical_memory(void) {
    return (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
}

/* A fork holds the door shut, so it gets its turn however busy the other threads are. */
static pthread_mutex_t fork_door = PTHREAD_MUTEX_INITIALIZER;
static atomic_uint fork_delayers;

void prt_delay_forks(void) {
    prt_watch_forks();
    pthread_mutex_lock(&fork_door);
    fork_delayers++;
    pthread_mutex_unlock(&fork_door);
}

void prt_allow_forks(void) { fork_delayers--; }

static void before_fork(void) {
    pthread_mutex_lock(&fork_door);
    while (fork_delayers)
        prt_sleep_ns(100000);
}

static void resume_parent(void) { pthread_mutex_unlock(&fork_door); }

static void start_child(void) {
    pthread_mutex_unlock(&fork_door);
    prt_after_fork();
}

static void register_fork_handler(void) { pthread_atfork(before_fork, resume_parent, start_child); }

void prt_watch_forks(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_fork_handler);
}

void prt_destroy_when_safe(void (*destroy)(void *handle), void *handle) { destroy(handle); }
