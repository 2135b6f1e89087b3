/* Copies of random size, offset and alignment, against a model in host memory. */
#include "subjects.h"

#include "base/memory.h"
#include "base/thread.h"
#include "cuda/staging.h"
#include "stand_in.h"

#include <inttypes.h>

enum { MIB = 1 << 20, CAPACITY = 36 * MIB, GUARD = 256, ROOM = CAPACITY + 4 * GUARD };

/* Where a copy changes its method, or the ring starts to go round. */
static const uint64_t thresholds[] = {
    0,
    64 << 10, /* the driver's inline copies, and the CPU device's fills */
    MIB,      /* the CPU device queues smaller uploads */
    PRT_SMALLEST_STAGED_DOWNLOAD,
    PRT_LARGEST_QUEUED_UPLOAD,
    PRT_LARGE_COPY,
    PRT_STAGING_RING, /* and two relays between devices */
    PRT_STAGING_RING + 2 * MIB,
};

static uint8_t *noise, *model, *host;
static ptxrt_buffer *buffer, *elsewhere;
static ptxrt_stream *streams[3];
static ptxrt_kernel *slow_store;
static ptxrt_buffer *scratch;

typedef struct {
    uint64_t offset, size;
    uint8_t *host; /* with guards around it */
    const uint8_t *data;
    ptxrt_stream *stream;
} transfer;

static void require_equal(const char *what, const uint8_t *got, const uint8_t *expected,
                          uint64_t size, const transfer *t) {
    if (memcmp(got, expected, size) == 0)
        return;
    uint64_t at = 0;
    while (got[at] == expected[at])
        at++;
    fail_msg("%s differs at byte %" PRIu64 ", after %" PRIu64 " bytes at offset %" PRIu64, what, at,
             t->size, t->offset);
}

/* Reads in pieces too small to be staged, so that a fault in staging cannot hide itself. */
static void check_buffer(const transfer *t) {
    uint64_t end = PRT_MIN(t->offset + t->size + GUARD, CAPACITY);
    for (uint64_t at = t->offset - PRT_MIN(t->offset, GUARD), size; at < end; at += size) {
        size = PRT_MIN(end - at, PRT_SMALLEST_STAGED_DOWNLOAD - 1);
        assert_ok(ptxrt_buffer_download(buffer, at, host, size, t->stream, &test_error));
        require_equal("the buffer", host, model + at, size, t);
    }
}

static void upload(const transfer *t) {
    memcpy(t->host, t->data, t->size);
    assert_ok(ptxrt_buffer_upload(buffer, t->offset, t->host, t->size, t->stream, &test_error));
    /* The call is done with host memory. Its end is what a late copy would read last. */
    uint64_t tail = PRT_MIN(t->size, 2 * MIB);
    memset(t->host + t->size - tail, 0, tail);
    memcpy(model + t->offset, t->data, t->size);
    check_buffer(t);
}

static void download(const transfer *t) {
    memcpy(t->host - GUARD, noise, GUARD);
    memcpy(t->host + t->size, noise, GUARD);
    /* A download must follow the queued work, here the default stream's. */
    if (t->size) {
        uint8_t *changed = &model[t->offset + below(t->size)];
        *changed += 1;
        assert_ok(ptxrt_buffer_fill(buffer, (uint64_t)(changed - model), 1, changed, 1, NULL,
                                    &test_error));
    }
    assert_ok(ptxrt_buffer_download(buffer, t->offset, t->host, t->size, t->stream, &test_error));
    require_equal("the download", t->host, model + t->offset, t->size, t);
    require_equal("the memory before", t->host - GUARD, noise, GUARD, t);
    require_equal("the memory after", t->host + t->size, noise, GUARD, t);
}

static void copy_from_another_device(const transfer *t) {
    uint64_t from = below(CAPACITY - t->size + 1);
    assert_ok(
        ptxrt_buffer_copy(buffer, t->offset, elsewhere, from, t->size, t->stream, &test_error));
    memcpy(model + t->offset, noise + from, t->size);
    check_buffer(t);
}

static void fill(const transfer *given) {
    uint32_t period = 1U << below(5);
    transfer t = *given;
    t.offset -= t.offset % period;
    t.size -= t.size % period;
    assert_ok(ptxrt_buffer_fill(buffer, t.offset, t.size, t.data, period, t.stream, &test_error));
    memcpy(model + t.offset, t.data, PRT_MIN(period, t.size));
    for (uint64_t done = period; done < t.size; done *= 2)
        memcpy(model + t.offset + done, model + t.offset, PRT_MIN(done, t.size - done));
    check_buffer(&t);
}

static transfer pick_transfer(uint64_t threshold) {
    static const uint64_t spreads[] = {0, 1, 1, 17, 4097, MIB};
    uint64_t spread = ANY_OF(spreads);
    transfer t = {.size = threshold + below(2 * spread + 1)};
    t.size -= PRT_MIN(t.size, spread);
    uint64_t last = CAPACITY - t.size;
    t.offset = one_in(4) ? last * below(2) : below(last + 1) >> below(13) << below(2) * 8;
    t.offset = PRT_MIN(t.offset, last);
    t.host = host + GUARD + below(GUARD);
    t.data = noise + below(MIB);
    t.stream = ANY_OF(streams);
    if (one_in(2))
        assert_ok(launch(slow_store, on_stream(ptxrt_threads(1), one_in(2) ? t.stream : NULL),
                         ptxrt_arg_buffer(scratch), ptxrt_arg_u32(1),
                         ptxrt_arg_u32(test_subject == GPU ? 2000000 : 30000)));
    return t;
}

static void prepare(void **state) {
    open_subject(state);
    for (size_t i = 0; i < ROOM; i += 8)
        memcpy(noise + i, &(uint64_t){random_bits()}, 8);
    memset(model, 0, CAPACITY);
    buffer = zeros(PTXRT_BYTES, CAPACITY);
    scratch = zeros(PTXRT_U32, 8);
    slow_store = kernel_named("slow_store");
    streams[1] = new_stream();
    streams[2] = new_stream();
}

/* On the CPU device the other one is the same, and this is a plain copy. */
static void prepare_another_device(void) {
    ptxrt_device *cpu;
    assert_ok(ptxrt_device_open("cpu", &cpu, &test_error));
    assert_ok(ptxrt_buffer_create(keep(cpu), 0, 0, CAPACITY, &elsewhere, &test_error));
    assert_ok(ptxrt_buffer_upload(keep(elsewhere), 0, noise, CAPACITY, NULL, &test_error));
}

static void copies_around_each_threshold_move_exactly_their_bytes(void **state) {
    static void (*const others[])(const transfer *) = {copy_from_another_device, fill};
    prepare(state);
    prepare_another_device();
    int rounds = test_subject == GPU ? 12 : HAS_SANITIZER("thread") ? 1 : 3;
    /* A GPU starts staging part of the way through, and the trim makes it start over. */
    for (int round = 0; round < rounds; round++) {
        for (size_t i = 0; i < COUNT(thresholds); i++) {
            void (*const steps[])(const transfer *) = {upload, download, ANY_OF(others)};
            for (size_t j = 0; j < COUNT(steps); j++) {
                transfer t = pick_transfer(thresholds[i]);
                steps[j](&t);
            }
        }
        if (test_subject == STAND_IN && prt_processor_count() > 1)
            assert_true(stand_in.pinned_in_use > 0);
        if (round % 3 == 1)
            assert_ok(ptxrt_device_trim(test_device, &test_error));
    }
    check_buffer(&(transfer){.size = CAPACITY});
}

static ptxrt_region pick_region(const uint64_t box[3]) {
    ptxrt_region region = {sizeof region, .x = below(9), .y = below(4), .z = below(3)};
    region.pitch = region.x + box[0] + below(70);
    region.rows = region.y + box[1] + below(4);
    return region;
}

static uint64_t row_start(const ptxrt_region *region, uint64_t y, uint64_t z) {
    return ((region->z + z) * region->rows + region->y + y) * region->pitch + region->x;
}

static void copy_box_by_hand(uint8_t *to, const ptxrt_region *to_region, const uint8_t *from,
                             const ptxrt_region *from_region, const uint64_t box[3]) {
    for (uint64_t z = 0; z < box[2]; z++)
        for (uint64_t y = 0; y < box[1]; y++)
            memcpy(to + row_start(to_region, y, z), from + row_start(from_region, y, z), box[0]);
}

static void boxes_of_any_shape_move_exactly_their_bytes(void **state) {
    enum { REACH = 64 << 10 };
    prepare(state);
    uint8_t *expected = model + CAPACITY - REACH;
    for (int round = 0; round < 200; round++) {
        uint64_t box[] = {1 + below(300), 1 + below(9), 1 + below(4)};
        transfer t = pick_transfer(0);
        ptxrt_region inside = pick_region(box), outside = pick_region(box);
        inside.buffer = buffer;
        outside.host = memcpy(t.host, t.data, REACH);
        bool is_up = one_in(2);
        assert_ok(ptxrt_copy_box(is_up ? &inside : &outside, is_up ? &outside : &inside, box[0],
                                 box[1], box[2], t.stream, &test_error));
        memcpy(expected, t.data, REACH);
        if (is_up)
            copy_box_by_hand(model, &inside, t.data, &outside, box);
        else
            copy_box_by_hand(expected, &outside, model, &inside, box);
        require_equal("the host's memory", t.host, expected, REACH, &t);
        check_buffer(&(transfer){.size = REACH, .stream = t.stream});
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_EACH(copies_around_each_threshold_move_exactly_their_bytes),
        ON_EACH(boxes_of_any_shape_move_exactly_their_bytes),
    };
    noise = malloc(3 * (size_t)ROOM);
    model = noise + ROOM;
    host = model + ROOM;
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    free(noise);
    return failed;
}
