#include "cpu/machine/memory.h"

#include "base/error.h"
#include "base/memory.h"

#include <inttypes.h>
#ifdef __linux__
#include <sys/mman.h>
#endif

#define BUFFER_GAP (UINT64_C(1) << 34) /* further than a 32-bit index of floats can stray */
#define SMALL_GAP PRT_HEAP_ALIGNMENT
#define HEAP_LIMIT (UINT64_C(256) << 20)
enum {
    HOST_ALIGNMENT = 256,
    HOST_REACH = 4096,
    FREED_KEPT = 4096,
    MAX_CONSTANTS = 32768 /* so that the largest, with their gaps, fit 32 bits of addresses */
};

void prt_cpu_addresses_init(prt_cpu_addresses *addresses, uint64_t limit) {
    pthread_mutex_init(&addresses->lock, NULL);
    addresses->limit = limit;
    addresses->device.next = PRT_DEVICE_WINDOW;
    addresses->constant.next = PRT_CONST_WINDOW;
}

static void free_heap_block(const prt_cpu_region *region) {
    prt_free(region->data);
    prt_cpu_written_free(region->written);
}

void prt_cpu_addresses_free(prt_cpu_addresses *addresses) {
    prt_cpu_heap_trim(addresses);
    for (size_t i = 0; i < addresses->device.count; i++)
        if (addresses->device.items[i].kind == PRT_REGION_HEAP)
            free_heap_block(&addresses->device.items[i]);
    prt_free(addresses->device.items);
    prt_free(addresses->constant.items);
    prt_free(addresses->host.items);
    pthread_mutex_destroy(&addresses->lock);
}

uint64_t prt_cpu_addresses_used(prt_cpu_addresses *addresses) {
    pthread_mutex_lock(&addresses->lock);
    uint64_t used = addresses->used;
    pthread_mutex_unlock(&addresses->lock);
    return used;
}

/* ---- Lists of regions ------------------------------------------------------------------------ */

static prt_cpu_regions *list_for(prt_cpu_addresses *addresses, uint64_t address) {
    if (address >= PRT_DEVICE_WINDOW)
        return &addresses->device;
    return address >= PRT_CONST_WINDOW ? &addresses->constant : &addresses->host;
}

/* How many regions of a sorted list start at or before `address`. */
static size_t rank(const prt_cpu_regions *list, uint64_t address) {
    size_t low = 0, high = list->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (list->items[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool insert(prt_cpu_regions *list, size_t position, prt_cpu_region region) {
    if (!prt_reserve(&list->items, &list->capacity, list->count + 1, sizeof region))
        return false;
    memmove(list->items + position + 1, list->items + position,
            (list->count++ - position) * sizeof region);
    list->items[position] = region;
    return true;
}

static void forget_freed(prt_cpu_regions *list, size_t keep) {
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        if (!list->items[i].data && list->freed > keep)
            list->freed--;
        else
            list->items[kept++] = list->items[i];
    }
    list->count = kept;
}

static void mark_freed(prt_cpu_regions *list, prt_cpu_region *region) {
    region->data = NULL;
    region->symbol = NULL;
    region->written = NULL;
    if (++list->freed > list->count / 2 + FREED_KEPT)
        forget_freed(list, FREED_KEPT);
}

/* Gives a region the next free address, going round the window once it is used up. */
static bool place(prt_cpu_addresses *addresses, prt_cpu_region *region) {
    bool is_constant = region->kind == PRT_REGION_CONSTANT, wrapped = false;
    prt_cpu_regions *list = is_constant ? &addresses->constant : &addresses->device;
    uint64_t first = is_constant ? PRT_CONST_WINDOW : PRT_DEVICE_WINDOW;
    uint64_t end = first + (is_constant ? UINT32_MAX : PRT_DEVICE_WINDOW - 1);
    uint64_t gap = is_constant || region->kind == PRT_REGION_HEAP ? SMALL_GAP : BUFFER_GAP;
    for (;;) {
        size_t position = rank(list, list->next);
        region->address = (list->next + 2 * gap - 1) & ~(gap - 1);
        uint64_t after = region->address + region->size + gap;
        if (after > end) {
            if (wrapped)
                return false;
            wrapped = true;
            forget_freed(list, 0);
            list->next = first;
        } else if (position < list->count && list->items[position].address < after) {
            list->next = list->items[position].address + list->items[position].size + SMALL_GAP;
        } else {
            list->next = after;
            return insert(list, position, *region);
        }
    }
}

static uint64_t distance(const prt_cpu_region *region, uint64_t address) {
    if (address < region->address)
        return region->address - address;
    return address - region->address < region->size ? 0
                                                    : address - region->address - region->size + 1;
}

/* Of equally near regions, the one that ends last, so that overlapping ranges allow the most. */
static const prt_cpu_region *nearest(const prt_cpu_region *items, size_t count, uint64_t address,
                                     const prt_cpu_region *best) {
    for (size_t i = 0; i < count; i++) {
        const prt_cpu_region *item = &items[i];
        if (!best || distance(item, address) < distance(best, address) ||
            (distance(item, address) == distance(best, address) && item->data &&
             item->address + item->size > best->address + best->size))
            best = item;
    }
    return best;
}

/* Of the first `count` host regions, at least one, that which ends last. */
static const prt_cpu_region *last_to_end(const prt_cpu_regions *list, size_t count) {
    size_t low = 0, high = count - 1;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (list->items[middle].furthest < list->items[count - 1].furthest)
            low = middle + 1;
        else
            high = middle;
    }
    return &list->items[low];
}

static const prt_cpu_region *find(prt_cpu_addresses *addresses, uint64_t address) {
    const prt_cpu_regions *list = list_for(addresses, address);
    size_t position = rank(list, address);
    const prt_cpu_region *before = NULL;
    if (position)
        before =
            list == &addresses->host ? last_to_end(list, position) : &list->items[position - 1];
    return position < list->count ? nearest(list->items + position, 1, address, before) : before;
}

bool prt_cpu_region_at(prt_cpu_addresses *addresses, uint64_t address, prt_cpu_region *out) {
    pthread_mutex_lock(&addresses->lock);
    const prt_cpu_region *region = find(addresses, address);
    bool found = region && region->data && !distance(region, address);
    if (found)
        *out = *region;
    pthread_mutex_unlock(&addresses->lock);
    return found;
}

bool prt_cpu_region_near(prt_cpu_addresses *addresses, uint64_t address, prt_cpu_region *out) {
    bool is_host = address < PRT_CONST_WINDOW;
    pthread_mutex_lock(&addresses->lock);
    const prt_cpu_region *region = find(addresses, address);
    if (is_host)
        region = nearest(addresses->freed_hosts,
                         PRT_MIN(addresses->freed_host_count, PRT_FREED_HOSTS), address, region);
    bool found = region && distance(region, address) <= (is_host ? HOST_REACH : 4 * BUFFER_GAP);
    if (found)
        *out = *region;
    pthread_mutex_unlock(&addresses->lock);
    return found;
}

/* ---- Buffers and variables ------------------------------------------------------------------- */

/* After a region has been put in or taken out at `position`. */
static void update_furthest(prt_cpu_regions *list, size_t position) {
    uint64_t furthest = position ? list->items[position - 1].furthest : 0;
    for (size_t i = position; i < list->count; i++) {
        furthest = PRT_MAX(furthest, list->items[i].address + list->items[i].size);
        if (i > position && list->items[i].furthest == furthest)
            return;
        list->items[i].furthest = furthest;
    }
}

static bool map_host(prt_cpu_regions *list, prt_cpu_region region) {
    size_t position = rank(list, region.address);
    if (!insert(list, position, region))
        return false;
    update_furthest(list, position);
    return true;
}

static bool map(prt_cpu_addresses *addresses, prt_cpu_memory *memory, prt_cpu_region region) {
    pthread_mutex_lock(&addresses->lock);
    memory->is_mapped = region.kind == PRT_REGION_HOST ? map_host(&addresses->host, region)
                                                       : place(addresses, &region);
    if (memory->is_mapped && memory->allocation)
        addresses->used += region.size;
    pthread_mutex_unlock(&addresses->lock);
    memory->base.address = region.address;
    memory->base.size = region.size;
    return memory->is_mapped;
}

static ptxrt_status check_room(prt_cpu_addresses *addresses, prt_cpu_region_kind kind,
                               uint64_t size, ptxrt_error **error) {
    pthread_mutex_lock(&addresses->lock);
    uint64_t available = addresses->limit - PRT_MIN(addresses->used, addresses->limit);
    size_t constants = addresses->constant.count - addresses->constant.freed;
    pthread_mutex_unlock(&addresses->lock);
    if (kind == PRT_REGION_CONSTANT && constants >= MAX_CONSTANTS)
        return prt_fail(error, PTXRT_ERROR_NO_MEMORY,
                        "the loaded modules have more than %d constant variables, which is the CPU "
                        "device's limit",
                        MAX_CONSTANTS);
    if (size > available)
        return prt_fail(error, PTXRT_ERROR_NO_MEMORY,
                        "cannot allocate %" PRIu64 " bytes: the CPU device has %" PRIu64 " free",
                        size, available);
    return PTXRT_OK;
}

/* Kernels stride and scatter over large buffers, and with small pages mostly wait for the TLB. */
static void ask_for_huge_pages(__attribute__((unused)) char *bytes,
                               __attribute__((unused)) uint64_t size) {
#ifdef MADV_HUGEPAGE
    const size_t page = 2 << 20, skipped = -(uintptr_t)bytes % page;
    if (size >= 2 * page)
        (void)madvise(bytes + skipped, (size - skipped) / page * page, MADV_HUGEPAGE);
#endif
}

ptxrt_status prt_cpu_memory_create(prt_cpu_addresses *addresses, prt_cpu_region_kind kind,
                                   uint64_t size, const char *symbol, prt_cpu_memory **out,
                                   ptxrt_error **error) {
    PRT_TRY(check_room(addresses, kind, size, error));
    prt_cpu_memory *memory = prt_alloc(1, sizeof *memory);
    char *bytes = prt_alloc(size + HOST_ALIGNMENT, 1);
    if (memory && bytes) {
        ask_for_huge_pages(bytes, size);
        memory->allocation = bytes;
        memory->data = bytes + (-(uintptr_t)bytes & (HOST_ALIGNMENT - 1));
        memory->base.host = kind == PRT_REGION_HOST ? memory->data : NULL;
        if (kind == PRT_REGION_BUFFER)
            memory->written =
                prt_cpu_written_create(memory->data, size, addresses->unchecked_launches);
        prt_cpu_region region = {.address = (uintptr_t)memory->data,
                                 .size = size,
                                 .data = memory->data,
                                 .symbol = symbol,
                                 .written = memory->written,
                                 .kind = kind};
        if ((memory->written || kind != PRT_REGION_BUFFER) && map(addresses, memory, region)) {
            *out = memory;
            return PTXRT_OK;
        }
        prt_cpu_written_free(memory->written);
    }
    prt_free(bytes);
    prt_free(memory);
    return prt_no_memory(error);
}

ptxrt_status prt_cpu_memory_wrap(prt_cpu_addresses *addresses, uint64_t address, uint64_t size,
                                 prt_cpu_memory **out, ptxrt_error **error) {
    prt_cpu_region region = {.address = address,
                             .size = size,
                             .data = (char *)(uintptr_t)address,
                             .kind = PRT_REGION_HOST};
    bool is_host = address < PRT_SHARED_WINDOW && size < PRT_SHARED_WINDOW - address;
    if (!is_host && (!prt_cpu_region_at(addresses, address, &region) ||
                     size > region.size - (address - region.address)))
        return prt_fail(error, PTXRT_ERROR_INVALID,
                        "cannot wrap %" PRIu64 " bytes at 0x%" PRIx64
                        ": they are neither host memory nor inside a buffer of the CPU device",
                        size, address);
    prt_cpu_memory *memory = prt_alloc(1, sizeof *memory);
    if (!memory || (is_host && !map(addresses, memory, region))) {
        prt_free(memory);
        return prt_no_memory(error);
    }
    memory->data = region.data + (address - region.address);
    memory->written = region.written;
    memory->base.address = address;
    memory->base.size = size;
    *out = memory;
    return PTXRT_OK;
}

static void unmap_host(prt_cpu_addresses *addresses, const prt_memory *memory) {
    prt_cpu_regions *list = &addresses->host;
    size_t i = rank(list, memory->address) - 1;
    while (list->items[i].size != memory->size)
        i--;
    list->items[i].data = NULL;
    addresses->freed_hosts[addresses->freed_host_count++ % PRT_FREED_HOSTS] = list->items[i];
    memmove(list->items + i, list->items + i + 1, (--list->count - i) * sizeof *list->items);
    update_furthest(list, i);
}

void prt_cpu_memory_free(prt_cpu_addresses *addresses, prt_cpu_memory *memory) {
    if (memory->is_mapped) {
        pthread_mutex_lock(&addresses->lock);
        prt_cpu_regions *list = list_for(addresses, memory->base.address);
        if (list == &addresses->host)
            unmap_host(addresses, &memory->base);
        else
            mark_freed(list, &list->items[rank(list, memory->base.address) - 1]);
        if (memory->allocation)
            addresses->used -= memory->base.size;
        pthread_mutex_unlock(&addresses->lock);
    }
    if (memory->allocation)
        prt_cpu_written_free(memory->written);
    prt_free(memory->allocation);
    prt_free(memory);
}

/* ---- The kernels' heap ----------------------------------------------------------------------- */

static unsigned heap_class(uint64_t size) {
    return size <= 16 ? 4 : 64 - (unsigned)__builtin_clzll(size - 1);
}

uint64_t prt_cpu_heap_allocate(prt_cpu_addresses *addresses, uint64_t size) {
    if (size > HEAP_LIMIT)
        return 0;
    prt_cpu_regions *spare = &addresses->spare[heap_class(size)];
    uint64_t rounded = UINT64_C(1) << heap_class(size);
    prt_cpu_region region = {.size = size, .kind = PRT_REGION_HEAP};
    pthread_mutex_lock(&addresses->lock);
    bool is_reused = spare->count > 0;
    if (is_reused) {
        region.data = spare->items[spare->count - 1].data;
        region.written = spare->items[spare->count - 1].written;
        prt_cpu_written_clear(region.written);
    } else if (rounded <= HEAP_LIMIT - addresses->heap_used) {
        region.data = prt_alloc(rounded, 1);
        if (region.data && addresses->is_checking)
            region.written =
                prt_cpu_written_create(region.data, rounded, addresses->unchecked_launches);
    }
    if (!region.data || !place(addresses, &region)) {
        region.address = 0;
        if (!is_reused)
            free_heap_block(&region);
    } else if (is_reused) {
        spare->count--;
    } else {
        addresses->heap_used += rounded;
    }
    pthread_mutex_unlock(&addresses->lock);
    return region.address;
}

bool prt_cpu_heap_free(prt_cpu_addresses *addresses, uint64_t address) {
    pthread_mutex_lock(&addresses->lock);
    size_t position = rank(&addresses->device, address);
    prt_cpu_region *region = position ? &addresses->device.items[position - 1] : NULL;
    bool valid =
        region && region->address == address && region->kind == PRT_REGION_HEAP && region->data;
    if (valid) {
        prt_cpu_regions *spare = &addresses->spare[heap_class(region->size)];
        /* With no room to list it, the block stays allocated until the device closes. */
        if (insert(spare, spare->count, *region))
            mark_freed(&addresses->device, region);
        atomic_fetch_add(&addresses->frees, 1);
    }
    pthread_mutex_unlock(&addresses->lock);
    return valid;
}

void prt_cpu_heap_trim(prt_cpu_addresses *addresses) {
    pthread_mutex_lock(&addresses->lock);
    for (unsigned order = 0; order < PRT_HEAP_CLASSES; order++) {
        prt_cpu_regions *spare = &addresses->spare[order];
        if (!spare->items)
            continue;
        for (size_t i = 0; i < spare->count; i++)
            free_heap_block(&spare->items[i]);
        addresses->heap_used -= (uint64_t)spare->count << order;
        prt_free(spare->items);
        *spare = (prt_cpu_regions){0};
    }
    pthread_mutex_unlock(&addresses->lock);
}
