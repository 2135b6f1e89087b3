#include "base/thread.h"

#include "base/memory.h"

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

/* NVIDIA's compilers recurse deeply, and the default is the host program's, often 1 MiB. */
enum { STACK_SIZE = 8 << 20 };

static atomic_bool is_pinned;

void prt_stay_loaded(void) {
    if (atomic_load(&is_pinned))
        return;
    HMODULE self;
    GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                       (const void *)&prt_fork_generation, &self);
    atomic_store(&is_pinned, true);
}

bool prt_thread_start(pthread_t *thread, void *(*run)(void *), void *argument) {
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes))
        return false;
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    bool started = pthread_create(thread, &attributes, run, argument) == 0;
    pthread_attr_destroy(&attributes);
    return started;
}

uint32_t prt_processor_count(void) {
    DWORD_PTR allowed, all;
    /* A process that spans several groups of 64 processors has no mask. */
    if (!GetProcessAffinityMask(GetCurrentProcess(), &allowed, &all) || !allowed)
        return GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
    return (uint32_t)__builtin_popcountll(allowed);
}

uint64_t prt_physical_memory(void) {
    MEMORYSTATUSEX status = {.dwLength = sizeof status};
    return GlobalMemoryStatusEx(&status) ? status.ullTotalPhys : 0;
}

void prt_watch_forks(void) {}
void prt_delay_forks(void) {}
void prt_allow_forks(void) {}

/* Exported by ntdll.dll, but in no header. */
__declspec(dllimport) void *NTAPI RtlGetCurrentPeb(void);
__declspec(dllimport) BOOLEAN NTAPI RtlDllShutdownInProgress(void);

/* No documented call tells, but the lock has always been at this place in the process's block. */
static bool holds_loader_lock(void) {
    enum { LOADER_LOCK_OFFSET = 0x110 };
    const char *process = RtlGetCurrentPeb();
    const CRITICAL_SECTION *lock = *(CRITICAL_SECTION *const *)(process + LOADER_LOCK_OFFSET);
    return (uintptr_t)lock->OwningThread == GetCurrentThreadId();
}

typedef struct {
    void (*destroy)(void *handle);
    void *handle;
} destruction;

static void *destroy_now(void *argument) {
    destruction *job = argument;
    job->destroy(job->handle);
    prt_free(job);
    return NULL;
}

void prt_destroy_when_safe(void (*destroy)(void *handle), void *handle) {
    if (RtlDllShutdownInProgress())
        return;
    /* A library that is not pinned has no threads to wait for, and may be about to go itself. */
    if (!atomic_load(&is_pinned) || !holds_loader_lock()) {
        destroy(handle);
        return;
    }
    destruction *job = prt_alloc(1, sizeof *job);
    if (!job)
        return;
    *job = (destruction){destroy, handle};
    pthread_t thread;
    if (prt_thread_start(&thread, destroy_now, job))
        pthread_detach(thread);
    else
        prt_free(job);
}
