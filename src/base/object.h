/* The reference count that every public handle starts with. */
#ifndef PRT_OBJECT_H
#define PRT_OBJECT_H

#include <ptxrt.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

/* One constant for each kind of handle. Its address tells the kinds apart. */
typedef struct prt_class {
    const char *name;              /* "buffer", for messages */
    void (*destroy)(void *handle); /* frees the handle too */
} prt_class;

typedef struct prt_object {
    const prt_class *class;
    atomic_size_t references;
} prt_object;

/* A zeroed handle with one reference, or NULL. */
void *prt_object_new(const prt_class *class, size_t size);

static inline bool prt_object_is(const void *handle, const prt_class *class) {
    return handle && ((const prt_object *)handle)->class == class;
}

/* Adds a reference unless the last one has gone, for tables that do not own their entries. */
bool prt_object_try_retain(void *handle);

/* A blob that owns `data`: from prt_alloc, with a NUL after `size` bytes. Frees it on failure. */
ptxrt_status prt_blob_adopt(void *data, size_t size, ptxrt_blob **out_blob, ptxrt_error **error);
ptxrt_status prt_blob_copy(const void *data, size_t size, ptxrt_blob **out_blob,
                           ptxrt_error **error);
/* Only before the blob is shared. */
ptxrt_status prt_blob_set_log(ptxrt_blob *blob, const char *log, ptxrt_error **error);

#endif
