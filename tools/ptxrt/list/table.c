#include "list/table.h"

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
    if (!order)
        order = compare_targets(a->image, b->image);
    return order ? order : (a->image > b->image) - (a->image < b->image);
}

static int64_t unit_of(const entry *one) {
    return ptxrt_signature_get(one->kernel, PTXRT_KERNEL_UNIT);
}

/* Of one symbol. */
static int compare_kernels(const entry *a, const entry *b) {
    if (a->unit != b->unit)
        return a->unit < b->unit ? -1 : 1;
    return (a->copy > b->copy) - (a->copy < b->copy);
}

static int by_kernel(const void *first, const void *second) {
    int order = compare_kernels(first, second);
    return order ? order : compare_entries(first, second);
}

static int by_name(const void *first, const void *second) {
    const group *a = first, *b = second;
    int order = strcmp(a->name, b->name);
    if (!order)
        order = strcmp(a->entries->symbol, b->entries->symbol);
    return order ? order : compare_kernels(a->entries, b->entries);
}

static void add_entries(table *all, const listed_image *image, bool kernels) {
    for (uint32_t i = 0; kernels && i < image->kernel_count; i++)
        all->entries[all->entry_count++] =
            (entry){.symbol = ptxrt_signature_symbol(image->kernels[i]),
                    .image = image,
                    .kernel = image->kernels[i]};
    for (uint32_t i = 0; !kernels && i < image->variable_count; i++)
        all->entries[all->entry_count++] =
            (entry){.symbol = ptxrt_variable_symbol(image->variables[i]),
                    .image = image,
                    .variable = image->variables[i]};
}

/* Whether the units hold different kernels of one symbol, as two files' static ones are. */
static bool units_differ(const entry *entries, size_t count) {
    bool is_private = false, meet = false;
    for (size_t i = 0; i < count; i++) {
        is_private |= ptxrt_signature_get(entries[i].kernel, PRT_KERNEL_PRIVATE) == 1;
        meet |= repeats_target(entries, i) && unit_of(&entries[i - 1]) != unit_of(&entries[i]);
    }
    return is_private && meet;
}

/* Adds the entries of one symbol. */
static void add_groups(table *all, entry *entries, size_t count) {
    const char *name = entries->kernel ? ptxrt_signature_name(entries->kernel)
                                       : ptxrt_variable_name(entries->variable);
    bool is_numbered = units_differ(entries, count);
    for (size_t i = 0; i < count; i++) {
        entries[i].unit = is_numbered ? unit_of(&entries[i]) : 0;
        if (i > 0 && entries[i].kernel && entries[i].image == entries[i - 1].image)
            entries[i].copy = entries[i - 1].copy + 1;
    }
    qsort(entries, count, sizeof *entries, by_kernel);
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && compare_kernels(&entries[start], &entries[end]) == 0)
            end++;
        all->groups[all->group_count++] = (group){name, &entries[start], end - start};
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
