/* What the host and a rewritten kernel tell each other. */
#ifndef PRT_GUARD_PROTOCOL_H
#define PRT_GUARD_PROTOCOL_H

#include <stdint.h>

/* What a pointer's bounds are of: one of these kinds or a numbered object, with the flags below.
 * Of two values that are added, the one with the higher key is taken for the pointer. */
enum {
    PRT_KEY_STEP = 8,
    PRT_KEY_NONE = 0,
    PRT_KEY_NULL = 8,
    PRT_KEY_UNKNOWN = 16, /* the bounds only spare a look-up */
    PRT_KEY_BUFFER = 24,  /* from here on, leaving the bounds is a fault */
    PRT_KEY_SHARED = 32,  /* all of the block's */
    PRT_KEY_FIRST_OBJECT = 40,

    PRT_KEY_LOOSE = 1,   /* it may go into another live buffer */
    PRT_KEY_GUESSED = 2, /* from its value, which may be the end of unknown memory just before */
    PRT_KEY_INTERIOR = 4 /* and it may be a one-based pointer to unknown memory just after */
};

enum {
    PRT_NULL_PAGE = 1 << 16,
    PRT_NEARBY = 64 << 20,       /* how far a guessed pointer may be from its own memory */
    PRT_CLUSTER_RANK = 15 << 24, /* the bits of a shared address that tell the block */
    PRT_BARRIERS = 16,
    PRT_MOST_SLOTS = 64,
    PRT_LISTED_CALLS = 8,
    PRT_PASSED_POINTERS = 12,
    PRT_ASSERT_TEXT_BITS = 11,
    PRT_ASSERT_TEXT = 1 << PRT_ASSERT_TEXT_BITS
};

/* Leaves room for any instruction's offset. */
#define PRT_NO_END (INT64_MAX - (INT64_C(1) << 33))

typedef struct prt_guard_bounds {
    int64_t low, high;
    uint32_t key, unused;
} prt_guard_bounds;

/* A launch's manner. The first two say how a thread stops. */
enum {
    PRT_STOP_SLOWLY = 1,  /* other blocks may still be using its shared memory */
    PRT_STOP_BY_TRAP = 2, /* its warpgroup could not go on without it */
    PRT_IS_COOPERATIVE = 4
};

/* In blocks. */
typedef struct prt_guard_grid {
    uint32_t x;
    uint16_t y, z;
} prt_guard_grid;

/* A kernel's added last parameter starts with this. Bounds follow, one for each of its slots. */
typedef struct prt_guard_launch {
    prt_guard_grid origin, whole;
    uint64_t state;     /* a prt_guard_state */
    uint64_t table;     /* a prt_guard_table, or 0 */
    uint32_t epoch;     /* a fault or a cancel ends one, and with it all of its launches */
    uint32_t kernel;    /* the host's number for it */
    uint64_t arguments; /* and for its note of them, or 0 */
    uint32_t dynamic_shared, shared_end;
    int32_t stack_limit;
    uint16_t soft_barriers; /* a bit for each that is counted after the dynamic shared memory */
    uint16_t manner;
} prt_guard_launch;

enum { PRT_FAULT_ACCESS, PRT_FAULT_TRAP, PRT_FAULT_ASSERT, PRT_FAULT_STACK };

/* What a thread asks of the support code. */
typedef struct prt_guard_query {
    int64_t address, low, high; /* for an assertion: its text, file and function */
    uint32_t key, span;         /* a span of 0 only asks for the address's bounds */
    uint32_t site;
    uint8_t fault;
    uint8_t alignment_mask, skew; /* address + skew must have none of the mask's bits */
    uint8_t unused;
} prt_guard_query;

/* In a thread's local memory. Each function is given its address, with the depth of the call in the
 * upper half. A kernel that calls no function has no room for `passed`. */
typedef struct prt_guard_frame {
    prt_guard_launch launch;
    prt_guard_query query;
    int32_t work;                         /* what is left until the next poll */
    uint32_t calls[PRT_LISTED_CALLS + 1]; /* their sites, by depth; deeper ones share the last */
    prt_guard_bounds passed[PRT_PASSED_POINTERS + 1]; /* by position, and then the result's */
} prt_guard_frame;

/* In device memory. */
typedef struct prt_guard_state {
    uint64_t mailbox;
    uint32_t stopped;   /* the last epoch that has ended */
    uint32_t looked_at; /* when a thread last read the mailbox */
    uint32_t hint;      /* `stopped` again, for reading through a cache */
    uint32_t unused;
} prt_guard_state;

/* In pinned memory. The first three are epochs. */
typedef struct prt_guard_mailbox {
    uint32_t cancelled, faulted, recorded;
    uint32_t depth, block[3], thread[3], unused[2];
    prt_guard_frame frame; /* up to `passed` */
    char texts[3][PRT_ASSERT_TEXT];
} prt_guard_mailbox;

/* Sorted, and apart from each other. No buffer lies between `end` and `limit`, which is 0 for
 * another library's memory. */
typedef struct prt_guard_range {
    int64_t start, end, limit;
} prt_guard_range;

typedef struct prt_guard_table {
    uint64_t count;
    prt_guard_range ranges[];
} prt_guard_table;

#endif
