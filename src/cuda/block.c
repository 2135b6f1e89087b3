#include "cuda/block.h"

static void drop_point(prt_block *block, size_t index) {
    assert(index < block->point_count);
    if (block->points[index].queue)
        prt_gpu_queue_release(block->points[index].queue);
    block->points[index] = block->points[--block->point_count];
}

void prt_block_drop_points(prt_block *block) {
    while (block->point_count > 0)
        drop_point(block, 0);
}

static void drop_passed_points(const prt_gpu *gpu, prt_block *block) {
    for (size_t i = block->point_count; i-- > 0;)
        if (prt_gpu_has_passed(gpu, block->points[i]))
            drop_point(block, i);
}

/* The default stream is ordered with all the streams that ptxrt makes. */
static bool follows(const prt_gpu *gpu, const prt_gpu_queue *later, prt_gpu_point point) {
    const prt_gpu_queue *earlier = point.queue, *default_queue = &gpu->default_queue;
    if (!later || !earlier || earlier->loss)
        return false;
    bool is_ordered_by_default = (earlier == default_queue && later->is_ours) ||
                                 (later == default_queue && earlier->is_ours);
    return later == earlier || is_ordered_by_default;
}

bool prt_block_is_free_for(const prt_gpu *gpu, const prt_block *block, const prt_gpu_queue *queue) {
    for (size_t i = 0; i < block->point_count; i++)
        if (!prt_gpu_has_passed(gpu, block->points[i]) && !follows(gpu, queue, block->points[i]))
            return false;
    return true;
}

CUresult prt_block_ask_if_free_for(prt_gpu *gpu, const prt_block *block,
                                   const prt_gpu_queue *queue) {
    CUresult result = CUDA_SUCCESS;
    for (size_t i = 0; result == CUDA_SUCCESS && i < block->point_count; i++)
        if (!follows(gpu, queue, block->points[i]))
            result = prt_gpu_ask_about(gpu, block->points[i]);
    return result;
}

CUresult prt_block_follow_last_owner(prt_gpu *gpu, const prt_block *block, prt_gpu_queue *queue) {
    int64_t started = prt_now_ns();
    for (size_t i = 0; i < block->point_count;) {
        prt_gpu_point point = block->points[i++];
        CUresult result = follows(gpu, queue, point) ? CUDA_SUCCESS : prt_gpu_ask_about(gpu, point);
        if (result == CUDA_ERROR_NOT_READY && queue)
            result = prt_gpu_hold_until(gpu, queue, point);
        if (result == CUDA_ERROR_NOT_READY) {
            prt_gpu_pause_unlocked(gpu, started);
            i = 0;
        } else if (result != CUDA_SUCCESS && result != CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED) {
            return result;
        }
    }
    return CUDA_SUCCESS;
}

void prt_block_list(prt_gpu *gpu, prt_block *block) {
    if (block->live_link || block->is_unlisted)
        return;
    block->next_live = gpu->live.blocks;
    block->live_link = &gpu->live.blocks;
    if (block->next_live)
        block->next_live->live_link = &block->next_live;
    gpu->live.blocks = block;
    gpu->live.count++;
    gpu->live.version++;
}

void prt_block_unlist(prt_gpu *gpu, prt_block *block) {
    block->is_unlisted = false;
    if (!block->live_link)
        return;
    *block->live_link = block->next_live;
    if (block->next_live)
        block->next_live->live_link = block->live_link;
    block->live_link = NULL;
    gpu->live.count--;
    gpu->live.version++;
}

void prt_block_add_user(prt_gpu *gpu, prt_block *block, const void *user, prt_gpu_queue *queue) {
    if (block->base.user == PRT_ANY_USER)
        return;
    if (prt_block_is_unused(block)) {
        drop_passed_points(gpu, block);
        block->is_used_by_all = false;
        prt_block_list(gpu, block);
    }
    if (queue && !prt_block_is_free_for(gpu, block, NULL))
        atomic_store_explicit(&queue->has_busy_block, true, memory_order_relaxed);

    bool is_known = false;
    for (size_t i = block->point_count; i-- > 0;) {
        is_known |= block->points[i].queue == queue;
        if (prt_gpu_queue_is_spent(gpu, block->points[i].queue))
            drop_point(block, i);
    }

    bool is_one_too_many = !is_known && block->point_count == PRT_MOST_USERS;
    if (!queue || is_one_too_many)
        block->is_used_by_all = true;
    if (block->is_used_by_all) {
        /* Until the last owner is done, every use must come here, so name no one's queue. */
        drop_passed_points(gpu, block);
        user = block->point_count > 0 ? (const void *)block->points : PRT_ANY_USER;
    } else if (!is_known) {
        assert(block->point_count < PRT_MOST_USERS);
        queue->references++;
        block->points[block->point_count++] = (prt_gpu_point){.queue = queue};
    }
    atomic_store_explicit(&block->base.user, user, memory_order_release);
}

/* It waits for all that its streams hold now, not only for its last use there, since a kernel may
 * have stored its address for a later one. */
void prt_block_end_use(prt_gpu *gpu, prt_block *block) {
    if (prt_block_is_unused(block))
        return;
    if (block->is_used_by_all) {
        prt_block_drop_points(block);
        block->points[block->point_count++] = (prt_gpu_point){.queue = NULL};
    }
    for (size_t i = 0; i < block->point_count; i++)
        block->points[i] = prt_gpu_point_at_end(gpu, block->points[i].queue);
    drop_passed_points(gpu, block);
}

void prt_block_wait(prt_gpu *gpu, prt_block *block) {
    pthread_mutex_lock(&gpu->lock);
    prt_block_end_use(gpu, block);
    prt_block_follow_last_owner(gpu, block, NULL);
    pthread_mutex_unlock(&gpu->lock);
}

void prt_block_free(prt_gpu *gpu, prt_block *block) {
    pthread_mutex_lock(&gpu->lock);
    prt_block_drop_points(block);
    pthread_mutex_unlock(&gpu->lock);
    prt_free(block);
}
