/* Uploads and downloads of ordinary memory, of every size, beside the driver's. */
#include "beside.h"

enum { LARGEST = 256 * MIB, PAUSE_NS = 2000000 };

static ptxrt_buffer *buffer;
static CUdeviceptr memory;
static int *source, *landing;
static void *pinned;
static size_t size;

/* Uploads are timed until the data has arrived. */
static void bare_upload(void) {
    must(cu->MemcpyHtoD(memory, source, size));
    wait_for_gpu();
}

static void pinned_upload(void) {
    must(cu->MemcpyHtoD(memory, pinned, size));
    wait_for_gpu();
}

static void our_upload(void) {
    must(ptxrt_buffer_upload(buffer, 0, source, size, NULL, &error));
    wait_for_gpu();
}

static void bare_download(void) { must(cu->MemcpyDtoH(landing, memory, size)); }

static void our_download(void) {
    must(ptxrt_buffer_download(buffer, 0, landing, size, NULL, &error));
}

static void upload_first(int side) { (side ? our_upload : bare_upload)(); }

static void download_first(int side) { (side ? our_download : bare_download)(); }

static void pause_first(int side) { prt_sleep_ns(PAUSE_NS); }

static double target_for(bool is_upload) {
    if (size == 8 * MIB)
        return is_upload ? 1.3 : 1.8;
    return size == MIB && !is_upload ? 1.5 : 1 / 1.05;
}

static void compare_size(bool is_upload, bool is_paused) {
    char name[64];
    (void)snprintf(name, sizeof name, "%s %zu bytes%s", is_upload ? "upload" : "download", size,
                   is_paused ? ", after a pause" : "");
    void (*just_before)(int) = is_upload ? upload_first : download_first;
    compare((comparison){name, is_upload ? bare_upload : bare_download,
                         is_upload ? our_upload : our_download,
                         is_paused ? pause_first : just_before,
                         .rounds = (int)PRT_MIN(PRT_MAX(LARGEST / size, 7), is_paused ? 51 : 501),
                         .target = is_paused ? 1 / 1.05 : target_for(is_upload)});
}

static void verify(void) {
    must(ptxrt_buffer_fill(buffer, 0, size, "", 1, NULL, &error));
    memset(landing, 0, size);
    our_upload();
    our_download();
    must(memcmp(source, landing, size) != 0);
}

extern long prt_tune[];
static void tune(void) {
    static const long big[][5] = {{11, 2 << 20, 16 << 20, 0, 1}, {7, 2 << 20, 16 << 20, 0, 1},
                                  {14, 2 << 20, 16 << 20, 0, 1}, {11, 2 << 20, 16 << 20, 1, 1},
                                  {7, 2 << 20, 16 << 20, 1, 1},  {14, 2 << 20, 16 << 20, 1, 1},
                                  {11, 2 << 20, 16 << 20, 0, 0}, {11, 2 << 20, 16 << 20, 1, 0},
                                  {11, 1 << 20, 8 << 20, 0, 1},  {11, 4 << 20, 32 << 20, 0, 1},
                                  {11, 4 << 20, 32 << 20, 1, 1}, {11, 4 << 20, 16 << 20, 0, 1},
                                  {11, 8 << 20, 64 << 20, 1, 1}, {11, 2 << 20, 32 << 20, 0, 1},
                                  {11, 2 << 20, 16 << 20, 0, 1}};
    char name[64];
    for (size_t i = 0; i < PRT_COUNT(big); i++) {
        memcpy(prt_tune, big[i], 4 * sizeof(long));
        prt_tune[7] = big[i][4];
        size = LARGEST;
        snprintf(name, 64, "up256 t%ld b%ld r%ld nt%ld help%ld", big[i][0], big[i][1] >> 20,
                 big[i][2] >> 20, big[i][3], big[i][4]);
        compare((comparison){name, pinned_upload, our_upload, .rounds = 11});
        if (!big[i][3] && big[i][4])
            compare(
                (comparison){"   down (vs pinned up)", pinned_upload, our_download, .rounds = 5});
    }
    static const long mid[][4] = {{0, 64 << 10, 4, 7}, {1, 64 << 10, 4, 7}, {0, 64 << 10, 8, 7},
                                  {0, 32 << 10, 4, 7}, {0, 64 << 10, 4, 4}, {0, 64 << 10, 8, 11},
                                  {0, 64 << 10, 2, 7}};
    for (size_t i = 0; i < PRT_COUNT(mid); i++) {
        memcpy(prt_tune + 3, mid[i], sizeof mid[i]);
        printf("nt%ld piece%ld parts%ld t%ld\n", mid[i][0], mid[i][1] >> 10, mid[i][2], mid[i][3]);
        for (int p = 0; p < 2; p++) {
            if (!mid[i][0]) {
                size = MIB;
                compare_size(false, p);
                size = 8 * MIB;
                compare_size(false, p);
            }
            size = 8 * MIB;
            compare_size(true, p);
        }
    }
}

int main(int argc, char **argv) {
    start(argc, argv);
    source = random_ints(LARGEST, 1);
    landing = random_ints(LARGEST, 2);
    buffer = new_buffer(size = LARGEST);
    must(cu->MemAlloc(&memory, size) || cu->MemHostAlloc(&pinned, size, 0));
    memcpy(pinned, source, size);
    if (argc > 2) {
        tune();
        return 0;
    }
    compare((comparison){"upload 256 MiB, against pinned memory", pinned_upload, our_upload,
                         .rounds = 21, .target = 0.75});
    static const size_t sizes[] = {LARGEST,     64 * MIB, 16 * MIB, 8 * MIB,   4 * MIB,
                                   2 * MIB + 4, 2 * MIB,  MIB,      512 << 10, 256 << 10,
                                   64 << 10,    4 << 10,  4};
    for (size_t i = 0; i < PRT_COUNT(sizes); i++) {
        size = sizes[i];
        for (int form = 0; form < 4; form++)
            compare_size(form < 2, form % 2);
        verify();
    }
    return 0;
}
