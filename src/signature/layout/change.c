/* Whether a layout has changed, so that code generated from it is stale. */
#include "signature/layout/compare.h"

#include "base/input_limits.h"
#include "base/map.h"

enum { MOST_STEPS = 1 << 22, MOST_PAIRS = 1 << 20 };

typedef struct pair {
    const ptxrt_layout *before, *now; /* these are its key */
    struct pair *next;
} pair;

/* One layout of the old set may have several new ones in its place, so each pair is compared. */
typedef struct comparison {
    prt_map met;
    prt_arena arena;
    pair *pending;
    int64_t budget;
    bool failed;
} comparison;

static void compare_later(comparison *c, pair key) {
    size_t size = offsetof(pair, next);
    if (c->met.count == MOST_PAIRS || prt_map_find(&c->met, (const char *)&key, size))
        return;
    pair *added = prt_arena_alloc(&c->arena, 1, sizeof *added);
    if (added) {
        *added = (pair){.before = key.before, .now = key.now, .next = c->pending};
        c->pending = added;
    }
    c->failed |= !added || !prt_map_insert(&c->met, (const char *)added, size, 0);
}

static bool is_alike_number(ptxrt_type a, ptxrt_type b) {
    bool are_integers =
        prt_types[a].kind == PTXRT_KIND_INTEGER && prt_types[b].kind == PTXRT_KIND_INTEGER;
    return a == b || are_integers;
}

/* Compares what needs no look inside, and leaves the inside for later. */
static bool meet(comparison *c, const ptxrt_layout *before, const ptxrt_layout *now) {
    if (before->kind == PTXRT_LAYOUT_UNKNOWN || now->kind == PTXRT_LAYOUT_UNKNOWN)
        return before->size == now->size || before->size == 0 || now->size == 0;
    if (before->kind != now->kind)
        return false;
    if (before->kind == PTXRT_LAYOUT_NUMBER)
        return before->size == now->size && is_alike_number(before->type, now->type);
    /* Pointers and arrays lead in no circle, and a difference in them is shown as their owner's. */
    if (before->element)
        return before->count == now->count && meet(c, before->element, now->element);
    compare_later(c, (pair){.before = before, .now = now});
    return true;
}

/* A new enumerator changes nothing. */
static bool keeps_values(comparison *c, const ptxrt_layout *before, const ptxrt_layout *now) {
    for (uint64_t i = 0; c->budget > 0 && i < before->count; i++) {
        const prt_member *old = &before->members[i];
        uint64_t tried = 0;
        while (tried < now->count && strcmp(now->members[(i + tried) % now->count].name, old->name))
            tried++;
        c->budget -= (int64_t)tried;
        if (tried < now->count && now->members[(i + tried) % now->count].offset != old->offset)
            return false;
    }
    return true;
}

static bool is_alike(comparison *c, const ptxrt_layout *before, const ptxrt_layout *now) {
    if (before->kind == PTXRT_LAYOUT_ENUM) /* both ways, since a text may repeat a name */
        return before->size == now->size && keeps_values(c, before, now) &&
               keeps_values(c, now, before);

    const char *names[2];
    if (before->size != now->size || before->count != now->count ||
        prt_find_swapped_names(before, now, &c->budget, names))
        return false;
    for (uint64_t i = 0; i < before->count; i++) {
        const prt_member *a = &before->members[i], *b = &now->members[i];
        bool is_in_place = a->offset == b->offset && a->first_bit == b->first_bit;
        if (!is_in_place || a->bits != b->bits || !meet(c, a->layout, b->layout))
            return false;
    }
    return true;
}

bool prt_layout_is_unchanged(const ptxrt_layout *before, const ptxrt_layout *now, prt_text *why) {
    comparison c = {.budget = MOST_STEPS};
    pair last = {.before = before, .now = now};
    bool is_unchanged = meet(&c, before, now);
    /* Without a repeated layout, the members number less than the bytes of the text. */
    uint64_t members = 0;
    while (is_unchanged && c.pending && !c.failed && members <= PRT_MAX_LAYOUT_TEXT) {
        last = *c.pending;
        c.pending = last.next;
        members += last.before->count;
        is_unchanged = is_alike(&c, last.before, last.now);
    }
    prt_map_free(&c.met);
    prt_arena_free(&c.arena);
    why->failed |= c.failed;
    is_unchanged &= !c.failed;

    if (!is_unchanged) {
        prt_text_printf(why, "\n  was: ");
        prt_layout_show(last.before, why);
        prt_text_printf(why, "\n  now: ");
        prt_layout_show(last.now, why);
    }
    return is_unchanged;
}
