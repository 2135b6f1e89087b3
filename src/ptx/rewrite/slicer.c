#include "ptx/rewrite/slicer.h"

#include "base/thread.h"
#include "ptx/references.h"

#include <assert.h>
#include <stdlib.h>

#define NONE SIZE_MAX

/* Starting a compiler costs about as much as compiling a third of the smallest slice. */
enum { SMALLEST_SLICE = 32 << 10, FEWEST_WORKERS = 16 };

/* One for each item of the index. References lead to the item that prt_ptx_index_find gives. */
typedef struct node {
    size_t first_edge, edge_count;
    size_t next_declaration;          /* another item of the same name */
    size_t parent;                    /* toward its group */
    size_t first_member, next_member; /* a group's kernels and variables */
    size_t visit;                     /* the last walk that came here */
    bool has_edges;
    bool is_indirect;    /* takes a function's address, or calls through one */
    bool takes_constant; /* turns a generic address into one of the constant bank */
    bool is_tied;        /* reaches state, so that its users must share one copy of it */
} node;

typedef struct list {
    size_t *items;
    size_t count, capacity;
} list;

struct prt_slicer {
    const prt_ptx_index *index;
    prt_ptx_references *references;
    node *nodes;
    list edges;
    list common;  /* the items that every slice has */
    list reached; /* by the current walk */
    size_t visit;
    bool is_partitioned;
    list groups;
    prt_group_list *dealt;
    size_t dealt_count;
};

static bool push(list *to, size_t item) {
    if (!prt_reserve(&to->items, &to->capacity, to->count + 1, sizeof item))
        return false;
    to->items[to->count++] = item;
    return true;
}

/* ---- What items are -------------------------------------------------------------------------- */

/* Steps over `prefix` if the name starts with it. */
static bool skip_prefix(prt_span *name, const char *prefix) {
    size_t length = strlen(prefix);
    if (name->length < length || memcmp(name->text, prefix, length) != 0)
        return false;
    *name = (prt_span){name->text + length, name->length - length};
    return true;
}

bool prt_ptx_is_compiler_table(const prt_ptx_item *item) {
    prt_span name = item->name;
    if (item->linkage != PRT_PTX_INTERNAL || item->variable->initializer.length == 0)
        return false;
    if (skip_prefix(&name, "__cudart_"))
        return true;
    bool is_string = skip_prefix(&name, "$str") || skip_prefix(&name, "_$_str") ||
                     skip_prefix(&name, "__unnamed_");
    return is_string && strspn(name.text, "0123456789$_") >= name.length;
}

/* Shared memory lasts only as long as a block, so it ties no kernels together. */
static bool is_state(const prt_ptx_item *item) {
    return item->kind == PRT_PTX_VARIABLE && item->variable->space != PRT_PTX_SHARED &&
           !prt_ptx_is_compiler_table(item);
}

static bool is_callable(const prt_ptx_item *item) {
    return item->kind == PRT_PTX_FUNCTION || item->kind == PRT_PTX_ALIAS ||
           item->kind == PRT_PTX_KERNEL;
}

/* Every declaration of dynamic shared memory has a say in how it is aligned. */
static bool is_common(const prt_ptx_item *item) {
    if (item->kind == PRT_PTX_VARIABLE)
        return item->variable->space == PRT_PTX_SHARED && !item->is_definition;
    return !is_callable(item);
}

/* Line information names functions by labels in .debug_str. Other sections point into the code. */
static bool is_string_section(const prt_ptx_item *item) {
    prt_lexer lexer;
    prt_lexer_start(&lexer, item->text.text, item->text.length, item->line);
    return prt_lexer_accept(&lexer, ".section") && prt_lexer_accept(&lexer, ".debug_str");
}

bool prt_can_slice(const prt_ptx_index *index) {
    if (!index->understood || index->is_debug)
        return false;
    size_t kernels = 0;
    for (size_t i = 0; i < index->item_count; i++) {
        const prt_ptx_item *item = &index->items[i];
        if (item->kind == PRT_PTX_SECTION && !is_string_section(item))
            return false;
        kernels += item->kind == PRT_PTX_KERNEL && item->is_definition;
    }
    return kernels > 1;
}

static size_t main_item(const prt_slicer *s, size_t at) {
    const prt_ptx_item *item = &s->index->items[at];
    bool is_named = is_callable(item) || item->kind == PRT_PTX_VARIABLE;
    const prt_ptx_item *found =
        is_named ? prt_ptx_index_find(s->index, item->name.text, item->name.length) : NULL;
    return found ? (size_t)(found - s->index->items) : at;
}

prt_slicer *prt_slicer_create(const prt_ptx_index *index) {
    prt_slicer *s = prt_alloc(1, sizeof *s);
    if (!s)
        return NULL;
    s->index = index;
    s->nodes = prt_alloc(index->item_count, sizeof *s->nodes);
    s->references = prt_ptx_references_create(index);
    bool ok = s->nodes && s->references;
    for (size_t i = 0; ok && i < index->item_count; i++) {
        s->nodes[i] =
            (node){.next_declaration = NONE, .parent = i, .first_member = i, .next_member = NONE};
        ok = !is_common(&index->items[i]) || push(&s->common, i);
    }
    for (size_t i = 0; ok && i < index->item_count; i++) {
        size_t first = main_item(s, i);
        if (first != i) {
            s->nodes[i].next_declaration = s->nodes[first].next_declaration;
            s->nodes[first].next_declaration = i;
        }
    }
    if (ok)
        return s;
    prt_slicer_destroy(s);
    return NULL;
}

void prt_slicer_destroy(prt_slicer *s) {
    if (!s)
        return;
    prt_ptx_references_destroy(s->references);
    prt_free(s->nodes);
    prt_free(s->edges.items);
    prt_free(s->common.items);
    prt_free(s->reached.items);
    prt_free(s->groups.items);
    prt_free(s->dealt);
    prt_free(s);
}

/* ---- References ------------------------------------------------------------------------------ */

static bool share_statement(const prt_slicer *s, size_t a, size_t b) {
    return b < s->index->item_count && s->index->items[a].text.text == s->index->items[b].text.text;
}

/* A statement is kept whole, so each of its variables refers to its neighbours. One that was
 * reached that way may only declare what another item defines. */
static bool add_neighbours(prt_slicer *s, size_t at) {
    bool has_previous = at > 0 && share_statement(s, at, at - 1);
    bool has_next = share_statement(s, at, at + 1);
    if (!has_previous && !has_next)
        return true;
    return (!has_previous || push(&s->edges, at - 1)) && (!has_next || push(&s->edges, at + 1)) &&
           push(&s->edges, main_item(s, at));
}

static bool add_edges(prt_slicer *s, size_t at) {
    node *from = &s->nodes[at];
    const prt_ptx_mentions *mentions = prt_ptx_mentions_of(s->references, at);
    if (!mentions)
        return false;
    from->is_indirect = mentions->calls_indirectly;
    from->takes_constant = mentions->converts_to_constant;

    size_t first_edge = s->edges.count;
    for (uint32_t i = 0; i < mentions->count; i++) {
        prt_ptx_mention to = mentions->list[i];
        from->is_indirect |= to.takes_address && is_callable(&s->index->items[to.item]);
        if (!push(&s->edges, to.item))
            return false;
    }
    if (!add_neighbours(s, at))
        return false;

    from->first_edge = first_edge;
    from->edge_count = s->edges.count - first_edge;
    from->has_edges = true;
    return true;
}

static void start_walk(prt_slicer *s) {
    s->visit++;
    s->reached.count = 0;
}

static bool reach(prt_slicer *s, size_t at) {
    if (s->nodes[at].visit == s->visit)
        return true;
    s->nodes[at].visit = s->visit;
    return push(&s->reached, at);
}

/* Adds to `reached` all that its items refer to. */
static bool finish_walk(prt_slicer *s) {
    for (size_t i = 0; i < s->reached.count; i++) {
        const node *from = &s->nodes[s->reached.items[i]];
        if (!from->has_edges && !add_edges(s, s->reached.items[i]))
            return false;
        for (size_t j = 0; j < from->edge_count; j++) {
            if (!reach(s, s->edges.items[from->first_edge + j]))
                return false;
        }
    }
    return true;
}

/* ---- Groups ---------------------------------------------------------------------------------- */

static bool holds_state(const prt_slicer *s, size_t at) {
    return is_state(&s->index->items[at]) || s->nodes[at].is_indirect ||
           s->nodes[at].takes_constant;
}

static bool is_root(const prt_slicer *s, size_t at) {
    const prt_ptx_item *item = &s->index->items[at];
    return (item->kind == PRT_PTX_KERNEL || is_state(item)) && main_item(s, at) == at;
}

static size_t group_of(prt_slicer *s, size_t at) {
    while (s->nodes[at].parent != at) {
        s->nodes[at].parent = s->nodes[s->nodes[at].parent].parent;
        at = s->nodes[at].parent;
    }
    return at;
}

static void join(prt_slicer *s, size_t a, size_t b) {
    a = group_of(s, a);
    b = group_of(s, b);
    s->nodes[PRT_MAX(a, b)].parent = PRT_MIN(a, b);
}

/* Spreads is_tied from the items that hold state to those that reach them, in linear time. */
static bool mark_tied(prt_slicer *s) {
    typedef struct user {
        size_t item, next; /* `next` counts from 1 */
    } user;
    size_t *first = prt_alloc(s->index->item_count, sizeof *first);
    size_t *pending = prt_alloc(s->reached.count, sizeof *pending);
    user *users = prt_alloc(s->edges.count, sizeof *users);
    size_t user_count = 0, pending_count = 0;
    bool ok = first && pending && users;
    for (size_t i = 0; ok && i < s->reached.count; i++) {
        size_t at = s->reached.items[i];
        for (size_t j = 0; j < s->nodes[at].edge_count; j++) {
            size_t to = s->edges.items[s->nodes[at].first_edge + j];
            users[user_count++] = (user){.item = at, .next = first[to]};
            first[to] = user_count;
        }
        s->nodes[at].is_tied = holds_state(s, at);
        if (s->nodes[at].is_tied)
            pending[pending_count++] = at;
    }
    while (pending_count > 0) {
        for (size_t i = first[pending[--pending_count]]; i != 0; i = users[i - 1].next) {
            node *from = &s->nodes[users[i - 1].item];
            if (!from->is_tied)
                pending[pending_count++] = users[i - 1].item;
            from->is_tied = true;
        }
    }
    prt_free(users);
    prt_free(pending);
    prt_free(first);
    return ok;
}

/* Addresses travel through memory and arguments, where no reference shows them. Those of functions
 * and of the constant bank mean something only inside one loaded module. */
static void join_by_address(prt_slicer *s) {
    size_t indirect = NONE, constant = NONE;
    for (size_t i = 0; i < s->reached.count; i++) {
        size_t at = s->reached.items[i];
        if (s->nodes[at].is_indirect) {
            indirect = indirect == NONE ? at : indirect;
            join(s, indirect, at);
        }
        if (s->nodes[at].takes_constant) {
            constant = constant == NONE ? at : constant;
            join(s, constant, at);
        }
    }
    for (size_t i = 0; constant != NONE && i < s->reached.count; i++) {
        const prt_ptx_item *item = &s->index->items[s->reached.items[i]];
        if (is_state(item) && item->variable->space == PRT_PTX_CONST)
            join(s, constant, s->reached.items[i]);
    }
}

static void list_members(prt_slicer *s) {
    for (size_t at = 0; at < s->index->item_count; at++) {
        if (s->nodes[at].is_tied)
            s->nodes[at].first_member = NONE;
    }
    for (size_t at = 0; at < s->index->item_count; at++) {
        if (s->nodes[at].is_tied && is_root(s, at)) {
            node *group = &s->nodes[group_of(s, at)];
            s->nodes[at].next_member = group->first_member;
            group->first_member = at;
        }
    }
}

static bool partition(prt_slicer *s) {
    if (s->is_partitioned)
        return true;
    start_walk(s);
    for (size_t at = 0; at < s->index->item_count; at++) {
        if (is_root(s, at) && !reach(s, at))
            return false;
    }
    if (!finish_walk(s) || !mark_tied(s))
        return false;
    for (size_t i = 0; i < s->reached.count; i++) {
        const node *from = &s->nodes[s->reached.items[i]];
        for (size_t j = 0; j < from->edge_count; j++) {
            size_t to = s->edges.items[from->first_edge + j];
            if (s->nodes[to].is_tied)
                join(s, s->reached.items[i], to);
        }
    }
    join_by_address(s);
    list_members(s);
    s->is_partitioned = true;
    return true;
}

bool prt_slicer_group(prt_slicer *s, const prt_ptx_item *item, size_t *out_group) {
    size_t at = (size_t)(item - s->index->items);
    assert(at < s->index->item_count);
    if (!s->is_partitioned) {
        /* A kernel that reaches no state is alone whatever the others do, so they stay unread. */
        start_walk(s);
        if (!reach(s, at) || !finish_walk(s))
            return false;
        bool is_alone = true;
        for (size_t i = 0; i < s->reached.count; i++)
            is_alone &= !holds_state(s, s->reached.items[i]);
        if (!is_alone && !partition(s))
            return false;
    }
    *out_group = group_of(s, at);
    return true;
}

/* Lists the groups, and adds up the text of each. */
static bool weigh_groups(prt_slicer *s, size_t *weights) {
    s->groups.count = 0;
    for (size_t at = 0; at < s->index->item_count; at++) {
        if (!is_root(s, at))
            continue;
        size_t group = group_of(s, at);
        if (weights[group] == 0 && !push(&s->groups, group))
            return false;
        weights[group] += 1 + s->index->items[at].body.length;
    }
    return true;
}

/* Each slice takes one worker's share of what is left. Large ones first spare most of the starts,
 * and small ones last let the workers finish together. */
static void deal_groups(prt_slicer *s, const size_t *weights) {
    size_t workers = PRT_MAX(prt_processor_count(), FEWEST_WORKERS), left = 0, room = 0;
    for (size_t i = 0; i < s->groups.count; i++)
        left += weights[s->groups.items[i]];
    for (size_t i = 0; i < s->groups.count; i++) {
        size_t weight = weights[s->groups.items[i]];
        if (weight > room) {
            s->dealt[s->dealt_count++].groups = &s->groups.items[i];
            room = PRT_MAX(left / workers, SMALLEST_SLICE);
        }
        s->dealt[s->dealt_count - 1].count++;
        room -= PRT_MIN(room, weight);
        left -= weight;
    }
}

bool prt_slicer_deal(prt_slicer *s, const prt_group_list **out_lists, size_t *out_count) {
    if (!s->dealt) {
        size_t *weights = prt_alloc(s->index->item_count, sizeof *weights);
        if (weights && partition(s) && weigh_groups(s, weights))
            s->dealt = prt_alloc(s->groups.count, sizeof *s->dealt);
        if (s->dealt)
            deal_groups(s, weights);
        prt_free(weights);
    }
    *out_lists = s->dealt;
    *out_count = s->dealt_count;
    return s->dealt != NULL;
}

/* ---- Slices ---------------------------------------------------------------------------------- */

static int ascending(const void *left, const void *right) {
    size_t a = *(const size_t *)left, b = *(const size_t *)right;
    return (a > b) - (a < b);
}

/* Leaves the slice's items in `reached`, in the module's order. */
static bool gather(prt_slicer *s, prt_group_list wanted) {
    bool ok = true;
    start_walk(s);
    for (size_t i = 0; i < wanted.count; i++) {
        size_t at = s->nodes[wanted.groups[i]].first_member;
        for (; ok && at != NONE; at = s->nodes[at].next_member)
            ok = reach(s, at);
    }
    ok = ok && finish_walk(s);
    for (size_t i = 0; ok && i < s->reached.count; i++) {
        size_t other = s->nodes[s->reached.items[i]].next_declaration;
        ok = other == NONE || reach(s, other);
    }
    for (size_t i = 0; ok && i < s->common.count; i++)
        ok = reach(s, s->common.items[i]);
    if (ok && s->reached.count > 0)
        qsort(s->reached.items, s->reached.count, sizeof(size_t), ascending);
    return ok;
}

bool prt_slicer_cut(prt_slicer *s, prt_group_list wanted, prt_ptx_slice *out) {
    if (!gather(s, wanted))
        return false;
    *out = (prt_ptx_slice){.items = s->reached.items, .item_count = s->reached.count};
    s->reached = (list){0};
    return true;
}

void prt_ptx_slice_free(prt_ptx_slice *slice) {
    prt_free(slice->items);
    *slice = (prt_ptx_slice){0};
}
