/* The stand-in's book-keeping. */
#include "stand_in.h"

#include "base/memory.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

stand_in_state stand_in;
_Thread_local int stand_in_contexts[8], stand_in_depth;
_Thread_local CUstreamCaptureMode stand_in_mode;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local int lock_depth;
static stand_in_object *objects;
static char misuse[200];
static bool has_faulted;
static struct {
    const char *call;
    size_t count;
} counts[128];

/* One for each stream that there has been, after one for each context's default stream. */
static struct {
    uint64_t queued, reached;
    int device;
} * lines;
static size_t line_count;

/* Runs after other destructors, which may still release handles. */
__attribute__((destructor(101))) static void free_lines(void) { free(lines); }

void stand_in_lock(void) {
    if (lock_depth++ == 0)
        pthread_mutex_lock(&lock);
}

void stand_in_unlock(void) {
    if (--lock_depth == 0)
        pthread_mutex_unlock(&lock);
}

static prt_symbol resolve(const char *wanted) {
    if (stand_in.missing && strcmp(wanted, stand_in.missing) == 0)
        return NULL;
#define MATCH(member, symbol, version, required) {symbol, offsetof(prt_driver, member)},
    static const struct {
        const char *name;
        size_t offset;
    } symbols[] = {PRT_DRIVER_SYMBOLS(MATCH)};
    const prt_driver *tables[] = {&stand_in_calls_table, &stand_in_memory_table,
                                  &stand_in_work_table};
    prt_symbol found = NULL;
    for (size_t i = 0; i < PRT_COUNT(symbols); i++)
        for (size_t j = 0; j < PRT_COUNT(tables) && !found; j++)
            if (strcmp(wanted, symbols[i].name) == 0)
                memcpy((void *)&found, (const char *)tables[j] + symbols[i].offset, sizeof found);
    return found;
}

static size_t new_line(int device) {
    void *grown = realloc(lines, (line_count + 1) * sizeof *lines);
    if (!grown)
        abort();
    lines = grown;
    lines[line_count].queued = lines[line_count].reached = 0;
    lines[line_count].device = device;
    return line_count++;
}

void stand_in_install(void) {
    stand_in = (stand_in_state){.version = 13000,
                                .device_count = 2,
                                .arch = 90,
                                .max_pitch = INT32_MAX,
                                .total_memory = (size_t)16 << 30,
                                .memory_limit = 1 << 30,
                                .failure = CUDA_ERROR_UNKNOWN};
    memset(counts, 0, sizeof counts);
    misuse[0] = '\0';
    has_faulted = false;
    for (line_count = 0; line_count <= STAND_IN_MOST_DEVICES;)
        new_line((int)line_count);
    prt_driver_replace(resolve);
}

static size_t *count_of(const char *call) {
    size_t i = 0;
    while (counts[i].call && strcmp(counts[i].call, call) != 0)
        i++;
    counts[i].call = call;
    return &counts[i].count;
}

size_t stand_in_calls(const char *call) {
    stand_in_lock();
    size_t count = *count_of(call);
    stand_in_unlock();
    return count;
}

CUresult stand_in_misuse(const char *call, const char *what) {
    stand_in_lock();
    if (!misuse[0])
        (void)snprintf(misuse, sizeof misuse, "%s: %s", call, what);
    stand_in_unlock();
    return CUDA_ERROR_INVALID_VALUE;
}

const char *stand_in_verdict(void) {
    if (stand_in_depth || stand_in_mode != CU_STREAM_CAPTURE_MODE_GLOBAL)
        stand_in_misuse("the thread", "its context or capture mode was not restored");
    for (size_t i = 0; i < PRT_COUNT(stand_in.retains); i++) {
        if (stand_in.retains[i])
            stand_in_misuse("context", "leaked");
        stand_in.retains[i] = 0;
    }
    while (objects) {
        stand_in_object *leaked = objects;
        stand_in_misuse(leaked->kind, "leaked");
        objects = leaked->next;
        free(leaked);
    }
    return misuse[0] ? misuse : NULL;
}

static bool is_one_of(const char *call, const char *const *words) {
    while (*words && !strstr(call, *words))
        words++;
    return *words != NULL;
}
#define IS_ONE_OF(call, ...) is_one_of(call, (const char *[]){__VA_ARGS__, NULL})

static bool breaks_a_capture(const char *call) {
    if (strcmp(call, "CtxSynchronize") == 0)
        return true;
    return stand_in_mode != CU_STREAM_CAPTURE_MODE_RELAXED &&
           IS_ONE_OF(call, "Alloc", "Free", "egister", "Module", "Library", "Synchronize", "Query",
                     "Array");
}

CUresult stand_in_enter(const char *call, bool needs_context) {
    stand_in_lock();
    if (needs_context && !stand_in_depth)
        stand_in_misuse(call, "no context is current");
    if (stand_in.is_capturing && breaks_a_capture(call))
        stand_in_misuse(call, "it breaks a capture");
    ++*count_of(call);
    if (IS_ONE_OF(call, "Launch"))
        stand_in.fault_awaits_launch = false;
    has_faulted |= stand_in.fault && !stand_in.fault_awaits_launch &&
                   IS_ONE_OF(call, "Synchronize", "Query", "DtoH");
    bool reports_faults =
        has_faulted && IS_ONE_OF(call, "Synchronize", "Query", "Launch", "Memcpy", "Memset");
    CUresult result = reports_faults ? stand_in.fault : CUDA_SUCCESS;
    if ((stand_in.calls_to_failure && --stand_in.calls_to_failure == 0) ||
        (stand_in.failing && strcmp(call, stand_in.failing) == 0)) {
        result = stand_in.failure;
        stand_in.injected = call;
        if (stand_in.fails_once)
            stand_in.failing = NULL;
    }
    stand_in_unlock();
    return result;
}

static _Atomic size_t *use_of(const char *kind) {
    static _Atomic size_t other;
    return strcmp(kind, "memory") == 0   ? &stand_in.memory_in_use
           : strcmp(kind, "pinned") == 0 ? &stand_in.pinned_in_use
                                         : &other;
}

CUresult stand_in_create(const char *call, const char *kind, size_t size, void *out_handle) {
    CUresult result = stand_in_enter(call, true);
    if (result != CUDA_SUCCESS)
        return result;
    stand_in_lock();
    stand_in_object *made =
        size <= stand_in.memory_limit - *use_of(kind) || use_of(kind) != &stand_in.memory_in_use
            ? calloc(1, sizeof *made + size + 1)
            : NULL;
    if (made) {
        *made = (stand_in_object){kind, stand_in_contexts[stand_in_depth], made->bytes, size,
                                  .next = objects};
        if (strcmp(kind, "stream") == 0)
            made->point.line = new_line(made->device);
        objects = made;
        *use_of(kind) += size;
        memcpy(out_handle, &(void *){made->bytes}, sizeof(void *));
    }
    stand_in_unlock();
    return made ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

stand_in_object *stand_in_find(const void *address) {
    stand_in_lock();
    stand_in_object *found = objects;
    while (found && (uintptr_t)address - (uintptr_t)found->start >= PRT_MAX(found->size, 1))
        found = found->next;
    stand_in_unlock();
    return found;
}

static stand_in_object *find_own(const char *call, const char *kind, const void *handle) {
    stand_in_object *found = stand_in_find(handle);
    if (!found || strcmp(found->kind, kind) != 0) {
        stand_in_misuse(call, "the handle is dead, or of another kind");
        return NULL;
    }
    if (found->device != stand_in_contexts[stand_in_depth])
        stand_in_misuse(call, "the wrong context is current");
    return found;
}

CUresult stand_in_use(const char *call, const char *kind, const void *handle) {
    CUresult result = stand_in_enter(call, true);
    bool is_default_stream = !handle && strcmp(kind, "stream") == 0;
    if (is_default_stream && stand_in.is_capturing)
        stand_in_misuse(call, "the default stream is used during a capture");
    if (handle && handle == stand_in.captured && IS_ONE_OF(call, "Query", "Synchronize", "Record"))
        stand_in_misuse(call, "it breaks or changes the stream's capture");
    return is_default_stream || find_own(call, kind, handle) ? result : CUDA_ERROR_INVALID_HANDLE;
}

CUresult stand_in_check_range(const char *call, CUdeviceptr address, size_t size) {
    stand_in_object *found = stand_in_find((void *)(uintptr_t)address);
    if (found && address + size <= (uintptr_t)found->start + found->size)
        return CUDA_SUCCESS;
    return stand_in_misuse(call, "the range is not in a live allocation");
}

stand_in_point stand_in_end_of(CUstream stream) {
    stand_in_lock();
    const stand_in_object *found = stream ? stand_in_find(stream) : NULL;
    size_t line = found ? found->point.line : (size_t)stand_in_contexts[stand_in_depth];
    stand_in_point end = {line, lines[line].queued};
    stand_in_unlock();
    return end;
}

void stand_in_queue(CUstream stream, const void *address) {
    stand_in_lock();
    stand_in_point end = stand_in_end_of(stream);
    end.count = ++lines[end.line].queued;
    stand_in_object *used = stand_in_find(address);
    if (used) {
        used->point = end;
        stand_in.last_used = used->start;
    }
    stand_in_unlock();
}

bool stand_in_is_stuck(stand_in_point point) {
    enum { MOST_POLLS = 2000 };
    stand_in_lock();
    bool is_stuck = stand_in.stuck && stand_in_end_of(stand_in.stuck).line == point.line &&
                    point.count > lines[point.line].reached;
    if (is_stuck && ++stand_in.stuck_polls > MOST_POLLS) {
        stand_in_misuse("a poll", "it waits for unrelated work");
        stand_in.stuck = NULL;
    }
    stand_in_unlock();
    return is_stuck;
}

void stand_in_wait_for_all(const char *call) {
    CUstream stuck = stand_in.stuck;
    if (stuck && stand_in_is_stuck(stand_in_end_of(stuck)))
        stand_in_misuse(call, "it waits for unrelated work");
}

void stand_in_reach(stand_in_point point) {
    if (stand_in_is_stuck(point))
        stand_in_misuse("a wait", "it waits for unrelated work");
    stand_in_lock();
    lines[point.line].reached = PRT_MAX(lines[point.line].reached, point.count);
    stand_in_unlock();
}

void stand_in_reach_all(void) {
    stand_in_lock();
    for (size_t i = 0; i < line_count; i++)
        if (lines[i].device == stand_in_contexts[stand_in_depth])
            lines[i].reached = lines[i].queued;
    stand_in_unlock();
}

/* After a failure, the caller may have no way left to learn that work has ended. */
static bool is_under_work(const stand_in_object *object) {
    return object->point.count > lines[object->point.line].reached &&
           strcmp(object->kind, "event") != 0 && !stand_in.injected && !has_faulted;
}

/* Destroys even when told to fail: a caller can do nothing about that, so it is not its leak. */
CUresult stand_in_destroy(const char *call, const char *kind, const void *handle) {
    CUresult result = stand_in_enter(call, true);
    stand_in_object *found = find_own(call, kind, handle);
    if (!found)
        return CUDA_ERROR_INVALID_HANDLE;
    if (strstr("MemFree MemFreeHost MemHostUnregister ArrayDestroy ModuleUnload", call))
        stand_in_wait_for_all(call);
    stand_in_lock();
    if (is_under_work(found))
        stand_in_misuse(call, "queued work may still use it");
    stand_in_object **link = &objects;
    while (*link != found)
        link = &(*link)->next;
    *link = found->next;
    *use_of(kind) -= found->size;
    stand_in_unlock();
    free(found);
    return result;
}
