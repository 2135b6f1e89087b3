#include "list_table.h"

static int compare_targets(const listed_image *a, const listed_image *b) {
    if (a->kind != b->kind)
        return b->kind - a->kind;
    if (!a->arch || !b->arch)
        return !b->arch - !a->arch;
    long first = strtol(a->arch + 3, NULL, 10), second = strtol(b->arch + 3, NULL, 10);
    return first != second ? (first < second ? -1 : 1) : strcmp(a->arch, b->arch);
}

int compare_entries(const void *first, const void *second) {
    const entry *a = first, *b = second;
    int order = strcmp(a->symbol, b->symbol);
    return order ? order : compare_targets(a->image, b->image);
}

static int64_t unit_of(const entry *one) {
    return ptxrt_signature_get(one->kernel, PTXRT_KERNEL_UNIT);
}

static int by_unit(const void *first, const void *second) {
    int64_t a = unit_of(first), b = unit_of(second);
    return a != b ? (a > b) - (a < b) : compare_entries(first, second);
}

static int by_name(const void *first, const void *second) {
    const group *a = first, *b = second;
    int order = strcmp(a->name, b->name);
    if (!order)
        order = strcmp(a->entries->symbol, b->entries->symbol);
    return order ? order : (a->unit > b->unit) - (a->unit < b->unit);
}

static void add_entries(table *all, const listed_image *image, bool kernels) {
    for (uint32_t i = 0; kernels && i < image->kernel_count; i++)
        all->entries[all->entry_count++] =
            (entry){ptxrt_signature_symbol(image->kernels[i]), image, image->kernels[i], NULL};
    for (uint32_t i = 0; !kernels && i < image->variable_count; i++)
        all->entries[all->entry_count++] =
            (entry){ptxrt_variable_symbol(image->variables[i]), image, NULL, image->variables[i]};
}

/* Whether the entries of a symbol are of different kernels, as static ones of two files are. */
static bool are_several(const entry *entries, size_t count) {
    bool is_private = false, meet = false;
    for (size_t i = 0; i < count; i++) {
        is_private |= ptxrt_signature_get(entries[i].kernel, PTXRT_KERNEL_PRIVATE) == 1;
        meet |= repeats_target(entries, i) && unit_of(&entries[i - 1]) != unit_of(&entries[i]);
    }
    return is_private && meet;
}

/* Adds the entries of one symbol. */
static void add_groups(table *all, entry *entries, size_t count) {
    const char *name = entries->kernel ? ptxrt_signature_name(entries->kernel)
                                       : ptxrt_variable_name(entries->variable);
    if (!are_several(entries, count)) {
        all->groups[all->group_count++] = (group){.name = name, .entries = entries, .count = count};
        return;
    }
    qsort(entries, count, sizeof *entries, by_unit);
    for (size_t start = 0, end = 0; start < count; start = end) {
        int64_t unit = unit_of(&entries[start]);
        while (end < count && unit_of(&entries[end]) == unit)
            end++;
        all->groups[all->group_count++] =
            (group){.name = name, .unit = unit, .entries = &entries[start], .count = end - start};
    }
}

table make_table(const listing *list, bool kernels) {
    size_t most = 0;
    for (uint32_t i = 0; i < list->count; i++)
        most += kernels ? list->images[i].kernel_count : list->images[i].variable_count;
    table all = {allocate(most, sizeof(entry)), allocate(most, sizeof(group)), 0, 0};
    for (uint32_t i = 0; i < list->count; i++)
        add_entries(&all, &list->images[i], kernels);
    qsort(all.entries, all.entry_count, sizeof(entry), compare_entries);
    for (size_t start = 0, end = 0; start < all.entry_count; start = end) {
        entry *first = &all.entries[start];
        while (end < all.entry_count && strcmp(all.entries[end].symbol, first->symbol) == 0)
            end++;
        if (kernels ? listing_shows_kernel(list, first->kernel)
                    : listing_shows_variable(list, first->variable))
            add_groups(&all, first, end - start);
    }
    qsort(all.groups, all.group_count, sizeof(group), by_name);
    return all;
}

void free_table(table *all) {
    free(all->entries);
    free(all->groups);
}

bool repeats_target(const entry *entries, size_t i) {
    return i && compare_targets(entries[i - 1].image, entries[i].image) == 0;
}
