#include "cpu/machine/written.h"

#include "base/memory.h"

#include <string.h>

prt_cpu_written *prt_cpu_written_create(const char *data, uint64_t size,
                                        uint64_t unchecked_launches) {
    prt_cpu_written *written = prt_alloc(1, sizeof *written);
    if (!written)
        return NULL;
    written->data = data;
    written->size = size;
    written->unchecked_launches = unchecked_launches;
    atomic_init(&written->first, size);
    return written;
}

void prt_cpu_written_free(prt_cpu_written *written) {
    if (written)
        prt_free(atomic_load(&written->bits));
    prt_free(written);
}

void prt_cpu_written_clear(prt_cpu_written *written) {
    uint8_t *bits = written ? atomic_load(&written->bits) : NULL;
    if (bits)
        memset(bits, 0, written->size);
}

void prt_cpu_written_add(prt_cpu_written *written, const char *to, uint64_t size) {
    if (!written || !size)
        return;
    uint64_t offset = (uint64_t)(to - written->data);
    uint_fast64_t first = atomic_load(&written->first), end = atomic_load(&written->end);
    while (offset < first && !atomic_compare_exchange_weak(&written->first, &first, offset)) {
    }
    while (offset + size > end &&
           !atomic_compare_exchange_weak(&written->end, &end, offset + size)) {
    }
}

uint8_t *prt_cpu_written_bits(prt_cpu_written *written, uint64_t unchecked_launches) {
    if (!written || written->unchecked_launches != unchecked_launches ||
        (atomic_load(&written->first) == 0 && atomic_load(&written->end) == written->size))
        return NULL;
    uint8_t *bits = atomic_load(&written->bits);
    if (bits)
        return bits;
    /* The system gives a large allocation its pages only as they are touched. */
    uint8_t *made = prt_alloc(written->size, 1);
    if (!made)
        prt_cpu_written_add(written, written->data, written->size);
    if (!made || atomic_compare_exchange_strong(&written->bits, &bits, made))
        return made;
    prt_free(made);
    return bits;
}
