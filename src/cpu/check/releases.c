#include "cpu/check/releases.h"

/* Past either, accesses count as ordered. */
enum { MAX_RELEASES = 1 << 14, MAX_SEARCH = 1 << 11 };

typedef struct prt_cpu_release_list {
    prt_cpu_release *items; /* in order of time, and so of tickets */
    uint32_t count, capacity;
} list;

void prt_cpu_releases_init(prt_cpu_releases *releases) {
    pthread_mutex_init(&releases->lock, NULL);
}

void prt_cpu_releases_free(prt_cpu_releases *releases) {
    for (size_t i = 0; i < releases->list_count; i++)
        prt_free(releases->lists[i].items);
    prt_free(releases->lists);
    pthread_mutex_destroy(&releases->lock);
}

static list *list_of(prt_cpu_releases *releases, uint32_t cluster) {
    if (cluster >= releases->list_count) {
        size_t count = 2 * (size_t)cluster + 1;
        list *lists = prt_realloc(releases->lists, count * sizeof *lists);
        if (!lists)
            return NULL;
        memset(lists + releases->list_count, 0, (count - releases->list_count) * sizeof *lists);
        releases->lists = lists;
        releases->list_count = count;
    }
    return &releases->lists[cluster];
}

static bool append(list *to, const prt_cpu_release *release, uint32_t *latest) {
    prt_cpu_release *last = *latest < to->count ? &to->items[*latest] : NULL;
    if (last && last->first_thread == release->first_thread && last->own == release->own &&
        last->warp == release->warp && last->all == release->all && last->reads == release->reads) {
        last->as.signals |= release->as.signals;
        last->lanes |= release->lanes;
        return true;
    }
    if (to->count == MAX_RELEASES) {
        last = &to->items[to->count - 1];
        last->time = last->all = release->time;
        last->as.signals |= release->as.signals;
        return true;
    }
    if (to->count == to->capacity) {
        uint32_t capacity = PRT_MAX(2 * to->capacity, 1);
        prt_cpu_release *items = prt_realloc(to->items, capacity * sizeof *items);
        if (!items)
            return false;
        to->items = items;
        to->capacity = capacity;
    }
    *latest = to->count++;
    to->items[*latest] = *release;
    return true;
}

bool prt_cpu_publish(prt_cpu_releases *releases, uint32_t cluster, prt_cpu_release release,
                     prt_cpu_news news, uint32_t *latest) {
    pthread_mutex_lock(&releases->lock);
    release.as = (prt_cpu_news){++releases->tickets, UINT64_C(1) << (release.address / 4 % 61)};
    prt_cpu_add_news(&news, release.as);
    prt_cpu_news *slot = &releases->slots[release.address / 4 % PRT_SIGNAL_SLOTS];
    prt_cpu_add_news(release.quorum ? &releases->gathered : slot, news);
    if (release.quorum && ++releases->arrivals % release.quorum == 0)
        prt_cpu_add_news(slot, releases->gathered);
    list *own = list_of(releases, cluster);
    bool is_kept = own && append(own, &release, latest);
    pthread_mutex_unlock(&releases->lock);
    return is_kept;
}

prt_cpu_news prt_cpu_news_at(prt_cpu_releases *releases, uint64_t address) {
    if (!releases->tickets)
        return (prt_cpu_news){0};
    pthread_mutex_lock(&releases->lock);
    prt_cpu_news news = releases->slots[address / 4 % PRT_SIGNAL_SLOTS];
    pthread_mutex_unlock(&releases->lock);
    return news;
}

static prt_cpu_cover search(const list *in, prt_cpu_news news, uint32_t thread, uint32_t time,
                            bool wrote) {
    uint32_t first = 0;
    for (uint32_t end = in->count; first < end;) {
        uint32_t middle = (first + end) / 2;
        if (in->items[middle].time < time)
            first = middle + 1;
        else
            end = middle;
    }
    for (uint32_t i = first; i < in->count && in->items[i].as.ticket <= news.ticket; i++) {
        const prt_cpu_release *release = &in->items[i];
        if (i - first == MAX_SEARCH)
            return PRT_COVERS_ALL;
        if (!(release->as.signals & news.signals))
            continue;
        if (time <= release->all || (!wrote && time <= release->reads))
            return PRT_COVERS_ALL;
        uint32_t lane = thread - release->first_thread;
        if (lane < PRT_LANES &&
            (time <= release->warp || ((release->lanes >> lane & 1) && time <= release->own)))
            return PRT_COVERS_THREAD;
    }
    return PRT_COVERS_NONE;
}

prt_cpu_cover prt_cpu_find_release(prt_cpu_releases *releases, prt_cpu_news news, uint32_t cluster,
                                   uint32_t thread, uint32_t time, bool wrote) {
    if (!news.ticket)
        return PRT_COVERS_NONE;
    pthread_mutex_lock(&releases->lock);
    prt_cpu_cover cover = cluster < releases->list_count
                              ? search(&releases->lists[cluster], news, thread, time, wrote)
                              : PRT_COVERS_NONE;
    pthread_mutex_unlock(&releases->lock);
    return cover;
}
