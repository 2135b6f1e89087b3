/* The order between clusters, for the search for races.
 *
 * A vector clock over a grid would be too large. Instead each release takes a ticket, and a thread
 * knows the highest ticket that has reached it, and a hash of the signals that it came through. A
 * true chain of signals always passes that test, so it can hide a race but never invent one. */
#ifndef PRT_CPU_RELEASES_H
#define PRT_CPU_RELEASES_H

#include "cpu/interpret/warp.h"

enum { PRT_SIGNAL_SLOTS = 1021 };

typedef struct prt_cpu_news {
    uint64_t ticket, signals;
} prt_cpu_news;

static inline void prt_cpu_add_news(prt_cpu_news *to, prt_cpu_news from) {
    to->ticket = PRT_MAX(to->ticket, from.ticket);
    to->signals |= from.signals;
}

typedef struct prt_cpu_release {
    prt_cpu_news as;
    uint64_t address; /* of the signal */
    uint32_t quorum;  /* at the grid's barrier, how many must arrive before any is heard; else 0 */
    uint32_t first_thread, lanes; /* of the warp, whose like releases are kept as one */
    uint32_t time;
    /* The times up to which it covers the accesses of those lanes, their warp and its cluster. */
    uint32_t own, warp, all;
    uint32_t reads; /* the same, for only the reads of its cluster */
} prt_cpu_release;

/* Of one launch. Thread-safe. */
typedef struct prt_cpu_releases {
    pthread_mutex_t lock;
    _Atomic uint64_t tickets;
    struct prt_cpu_release_list *lists; /* by cluster */
    size_t list_count;
    prt_cpu_news slots[PRT_SIGNAL_SLOTS];
    prt_cpu_news gathered; /* at the grid's barrier */
    uint64_t arrivals;
} prt_cpu_releases;

void prt_cpu_releases_init(prt_cpu_releases *releases);
void prt_cpu_releases_free(prt_cpu_releases *releases);

/* A release by a thread that knows `news`. `latest` is the warp's own,
 * and may start as anything. False if there is no memory. */
bool prt_cpu_publish(prt_cpu_releases *releases, uint32_t cluster, prt_cpu_release release,
                     prt_cpu_news news, uint32_t *latest);
prt_cpu_news prt_cpu_news_at(prt_cpu_releases *releases, uint64_t address);

typedef enum prt_cpu_cover { PRT_COVERS_NONE, PRT_COVERS_THREAD, PRT_COVERS_ALL } prt_cpu_cover;

/* Whether `news` tells of what that thread, or its whole cluster, did at that time. */
prt_cpu_cover prt_cpu_find_release(prt_cpu_releases *releases, prt_cpu_news news, uint32_t cluster,
                                   uint32_t thread, uint32_t time, bool wrote);

#endif
