#include "compile/cache.h"

#include "base/error.h"
#include "base/file.h"
#include "base/thread.h"

#include <inttypes.h>
#include <stdlib.h>
#include <xxhash.h>

#define ENTRY_SUFFIX ".ptxrt"

enum {
    KEY_DIGITS = 32,
    DEFAULT_LIMIT = 1 << 30,
    MAX_ENTRIES = 10000, /* bounds the time that a sweep takes */
    FORMAT = 2           /* raise it when the same key would give other code */
};

/* An entry is this header, then the code, the log and the symbols. */
typedef struct entry_header {
    uint64_t checksum; /* of all that follows it */
    uint64_t format;
    prt_key key;
    uint64_t code_size, log_size, symbols_size;
} entry_header;

void prt_key_add(prt_key *key, const void *data, size_t size) {
    XXH128_hash_t part = XXH3_128bits(data, size);
    uint64_t chain[] = {key->low, key->high, part.low64, part.high64};
    XXH128_hash_t sum = XXH3_128bits(chain, sizeof chain);
    *key = (prt_key){sum.low64, sum.high64};
}

void prt_key_add_string(prt_key *key, const char *string) {
    prt_key_add(key, string, strlen(string));
}

void prt_product_free(prt_product *product) {
    ptxrt_release(product->code);
    prt_text_free(&product->log);
    prt_text_free(&product->symbols);
    *product = (prt_product){0};
}

static bool find_folder(prt_text *out) {
    if (!prt_environment("PTXRT_CACHE_DIR", out)) {
        if (!prt_user_cache_folder(out))
            return false;
        prt_text_printf(out, "/ptxrt");
    }
    return !out->failed;
}

/* Entries are code that will run, so a folder that others can write to is not used. */
static bool open_folder(prt_text *out) {
    return find_folder(out) && prt_folder_create_private(out->data);
}

static bool entry_path(const char *folder, prt_key key, prt_text *out) {
    prt_text_printf(out, "%s/%016" PRIx64 "%016" PRIx64 ENTRY_SUFFIX, folder, key.high, key.low);
    return !out->failed;
}

/* Reads a number of bytes, which K, M or G may follow. */
static bool parse_size(const char *text, uint64_t *out) {
    static const char units[] = "KMG";
    char *end = NULL;
    uint64_t value = strtoull(text, &end, 10);
    const char *unit = *end ? strchr(units, *end) : NULL;
    unsigned shift = unit ? 10 * (unsigned)(unit - units + 1) : 0;
    if (text[0] < '0' || text[0] > '9' || end[unit ? 1 : 0] || value > (uint64_t)INT64_MAX >> shift)
        return false;
    *out = value << shift;
    return true;
}

/* A setting that is not a size gives an error, and the default. With no memory to read the setting,
 * the cache is off: the default might evict what the user asked to keep. */
static ptxrt_status read_limit(uint64_t *out, ptxrt_error **error) {
    prt_text setting = {0};
    ptxrt_status status = PTXRT_OK;
    *out = DEFAULT_LIMIT;
    if (prt_environment("PTXRT_CACHE_LIMIT", &setting) && !setting.failed &&
        !parse_size(setting.data, out))
        status = prt_fail(error, PTXRT_ERROR_INVALID,
                          "PTXRT_CACHE_LIMIT is \"%s\", which is not a size such as 500M or 2G",
                          setting.data);
    if (setting.failed) {
        *out = 0;
        status = prt_no_memory(error);
    }
    prt_text_free(&setting);
    return status;
}

/* ---- Listing and eviction -------------------------------------------------------------------- */

typedef struct cache_file {
    const char *name;
    uint64_t size;
    int64_t used_ns;
} cache_file;

typedef struct listing {
    cache_file *files; /* entries, and the temporary files of writers, dead or alive */
    size_t count, capacity;
    uint64_t entries, size;
    prt_arena names;
    bool failed;
} listing;

/* PTXRT_CACHE_DIR may name a folder with other things in it, so only our own names are listed. */
static void list_file(void *context, const prt_folder_entry *entry) {
    listing *list = context;
    if (entry->is_folder || strspn(entry->name, "0123456789abcdef") != KEY_DIGITS)
        return;
    const char *suffix = entry->name + KEY_DIGITS;
    bool is_entry = strcmp(suffix, ENTRY_SUFFIX) == 0;
    if (!is_entry && strncmp(suffix, ENTRY_SUFFIX ".tmp", strlen(ENTRY_SUFFIX ".tmp")) != 0)
        return;
    const char *name = prt_arena_string(&list->names, entry->name, strlen(entry->name));
    if (!name || !prt_reserve(&list->files, &list->capacity, list->count + 1, sizeof(cache_file))) {
        list->failed = true;
        return;
    }
    list->files[list->count++] = (cache_file){name, entry->size, entry->modified_ns};
    list->entries += is_entry;
    list->size += entry->size;
}

static void free_listing(listing *list) {
    prt_free(list->files);
    prt_arena_free(&list->names);
}

/* Succeeds if the file is gone, whoever removed it. */
static ptxrt_status remove_file(const char *folder, const cache_file *file, ptxrt_error **error) {
    prt_text path = {0};
    prt_text_printf(&path, "%s/%s", folder, file->name);
    ptxrt_status status = path.failed ? prt_no_memory(error) : PTXRT_OK;
    if (status == PTXRT_OK && !prt_file_remove(path.data) && prt_file_exists(path.data))
        status = prt_fail(error, PTXRT_ERROR_IO,
                          "%s: cannot remove %s from the cache. Is the folder read-only?", folder,
                          file->name);
    prt_text_free(&path);
    return status;
}

static int by_last_use(const void *left, const void *right) {
    const cache_file *a = left, *b = right;
    return (a->used_ns > b->used_ns) - (a->used_ns < b->used_ns);
}

/* Removes the least recently used files until the cache is within bounds. Returns the room left. */
static uint64_t sweep(const char *folder, uint64_t limit) {
    listing list = {0};
    prt_folder_list(folder, list_file, &list);
    if (list.size > limit || list.count > MAX_ENTRIES) {
        qsort(list.files, list.count, sizeof(cache_file), by_last_use);
        /* Going a little under spares the next writes a sweep each. */
        uint64_t goal = limit - limit / 16;
        size_t most = MAX_ENTRIES - MAX_ENTRIES / 16;
        for (size_t i = 0; i + 1 < list.count && (list.size > goal || list.count - i > most); i++) {
            if (remove_file(folder, &list.files[i], NULL) == PTXRT_OK)
                list.size -= list.files[i].size;
        }
    }
    free_listing(&list);
    return list.size < limit ? limit - list.size : 0;
}

/* Sweeps on a process's first write, and whenever it has written what was then left. Other
 * processes write too, so it never counts on more than a sixteenth of the limit. */
static void account(const char *folder, uint64_t limit, uint64_t written) {
    static _Atomic int64_t allowance;
    static _Atomic uint64_t swept_setting;
    uint64_t setting = XXH3_64bits_withSeed(folder, strlen(folder), limit);
    bool is_new = atomic_exchange(&swept_setting, setting) != setting;
    if (atomic_fetch_sub(&allowance, (int64_t)written) >= (int64_t)written && !is_new)
        return;
    uint64_t room = sweep(folder, limit);
    atomic_store(&allowance, (int64_t)PRT_MIN(room, limit / 16));
}

/* ---- Entries --------------------------------------------------------------------------------- */

static uint64_t checksum(const char *entry, size_t size) {
    return XXH3_64bits(entry + sizeof(uint64_t), size - sizeof(uint64_t));
}

static bool unpack(const char *entry, size_t size, prt_key key, prt_product *out) {
    entry_header header;
    if (size < sizeof header)
        return false;
    memcpy(&header, entry, sizeof header);
    uint64_t rest = size - sizeof header;
    if (header.checksum != checksum(entry, size) || header.format != FORMAT ||
        !prt_key_equal(header.key, key) || header.code_size > rest ||
        header.log_size > rest - header.code_size ||
        header.symbols_size != rest - header.code_size - header.log_size)
        return false;
    const char *code = entry + sizeof header, *log = code + header.code_size;
    prt_text_append(&out->log, log, header.log_size);
    prt_text_append(&out->symbols, log + header.log_size, header.symbols_size);
    return prt_blob_copy(code, header.code_size, &out->code, NULL) == PTXRT_OK &&
           !out->log.failed && !out->symbols.failed;
}

bool prt_cache_get(prt_key key, prt_product *out) {
    prt_text folder = {0}, path = {0};
    ptxrt_blob *entry = NULL;
    uint64_t limit = 0;
    read_limit(&limit, NULL);
    bool hit = limit > 0 && open_folder(&folder) && entry_path(folder.data, key, &path) &&
               prt_file_read(path.data, limit, &entry, NULL) == PTXRT_OK &&
               unpack(ptxrt_blob_data(entry), ptxrt_blob_size(entry), key, out);
    if (hit)
        prt_file_touch(path.data);
    else
        prt_product_free(out);
    ptxrt_release(entry);
    prt_text_free(&path);
    prt_text_free(&folder);
    return hit;
}

static bool pack(prt_key key, const prt_product *product, prt_text *out) {
    entry_header header = {
        .format = FORMAT,
        .key = key,
        .code_size = ptxrt_blob_size(product->code),
        .log_size = product->log.length,
        .symbols_size = product->symbols.length,
    };
    prt_text_append(out, &header, sizeof header);
    prt_text_append(out, ptxrt_blob_data(product->code), header.code_size);
    prt_text_append(out, prt_text_string(&product->log), header.log_size);
    prt_text_append(out, prt_text_string(&product->symbols), header.symbols_size);
    if (out->failed || product->log.failed || product->symbols.failed)
        return false;
    header.checksum = checksum(out->data, out->length);
    memcpy(out->data, &header, sizeof header);
    return true;
}

void prt_cache_put(prt_key key, const prt_product *product) {
    prt_text folder = {0}, path = {0}, entry = {0};
    uint64_t limit = 0;
    read_limit(&limit, NULL);
    if (pack(key, product, &entry) && entry.length <= limit && open_folder(&folder) &&
        entry_path(folder.data, key, &path) &&
        prt_file_replace(path.data, entry.data, entry.length))
        account(folder.data, limit, entry.length);
    prt_text_free(&entry);
    prt_text_free(&path);
    prt_text_free(&folder);
}

/* ---- The public calls ------------------------------------------------------------------------ */

/* A folder that does not exist yet is an empty cache. */
static ptxrt_status list_cache(prt_text *folder, listing *list, ptxrt_error **error) {
    if (!find_folder(folder))
        return folder->failed ? prt_no_memory(error)
                              : prt_fail(error, PTXRT_ERROR_IO,
                                         "there is no cache, because this user has no cache "
                                         "folder. Set PTXRT_CACHE_DIR.");
    if (!prt_folder_list(folder->data, list_file, list) && prt_file_exists(folder->data))
        return prt_fail(error, PTXRT_ERROR_IO, "%s: cannot read the cache folder", folder->data);
    return list->failed ? prt_no_memory(error) : PTXRT_OK;
}

ptxrt_status ptxrt_cache_info(ptxrt_blob **out_path, uint64_t *out_entries, uint64_t *out_size,
                              uint64_t *out_limit, ptxrt_error **error) {
    prt_text folder = {0};
    listing list = {0};
    uint64_t limit = 0;
    if (out_path)
        *out_path = NULL;
    ptxrt_status status = read_limit(&limit, error);
    if (status == PTXRT_OK)
        status = list_cache(&folder, &list, error);
    if (status == PTXRT_OK && out_path)
        status = prt_blob_copy(folder.data, folder.length, out_path, error);
    if (out_entries)
        *out_entries = list.entries;
    if (out_size)
        *out_size = list.size;
    if (out_limit)
        *out_limit = limit;
    free_listing(&list);
    prt_text_free(&folder);
    return status;
}

ptxrt_status ptxrt_cache_clear(ptxrt_error **error) {
    prt_text folder = {0};
    listing list = {0};
    ptxrt_status status = list_cache(&folder, &list, error);
    for (size_t i = 0; status == PTXRT_OK && i < list.count; i++)
        status = remove_file(folder.data, &list.files[i], error);
    free_listing(&list);
    prt_text_free(&folder);
    return status;
}
