#include "base/object.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/thread.h"

void *prt_object_new(const prt_class *class, size_t size) {
    prt_object *object = prt_alloc(1, size);
    if (object) {
        object->class = class;
        atomic_init(&object->references, 1);
    }
    return object;
}

bool prt_object_try_retain(void *handle) {
    prt_object *object = handle;
    size_t seen = atomic_load(&object->references);
    while (seen && !atomic_compare_exchange_weak(&object->references, &seen, seen + 1)) {
    }
    return seen != 0;
}

void *ptxrt_retain(void *handle) {
    prt_object *object = handle;
    if (object)
        atomic_fetch_add_explicit(&object->references, 1, memory_order_relaxed);
    return handle;
}

void ptxrt_release(void *handle) {
    prt_object *object = handle;
    if (object && atomic_fetch_sub_explicit(&object->references, 1, memory_order_acq_rel) == 1)
        prt_destroy_when_safe(object->class->destroy, handle);
}

struct ptxrt_blob {
    prt_object object;
    void *data;
    size_t size;
    char *log; /* or NULL */
};

static void destroy_blob(void *handle) {
    ptxrt_blob *blob = handle;
    prt_free(blob->data);
    prt_free(blob->log);
    prt_free(blob);
}

static const prt_class blob_class = {"blob", destroy_blob};

ptxrt_status prt_blob_adopt(void *data, size_t size, ptxrt_blob **out_blob, ptxrt_error **error) {
    ptxrt_blob *blob = data ? prt_object_new(&blob_class, sizeof *blob) : NULL;
    *out_blob = blob;
    if (!blob) {
        prt_free(data);
        return prt_no_memory(error);
    }
    blob->data = data;
    blob->size = size;
    return PTXRT_OK;
}

ptxrt_status prt_blob_copy(const void *data, size_t size, ptxrt_blob **out_blob,
                           ptxrt_error **error) {
    return prt_blob_adopt(prt_copy_string(data, size), size, out_blob, error);
}

const void *ptxrt_blob_data(const ptxrt_blob *blob) {
    return prt_object_is(blob, &blob_class) ? blob->data : NULL;
}

uint64_t ptxrt_blob_size(const ptxrt_blob *blob) {
    return prt_object_is(blob, &blob_class) ? blob->size : 0;
}

ptxrt_status prt_blob_set_log(ptxrt_blob *blob, const char *log, ptxrt_error **error) {
    prt_free(blob->log);
    blob->log = prt_copy_string(log, strlen(log));
    return blob->log ? PTXRT_OK : prt_no_memory(error);
}

const char *ptxrt_blob_log(const ptxrt_blob *blob) {
    return prt_object_is(blob, &blob_class) && blob->log ? blob->log : "";
}
