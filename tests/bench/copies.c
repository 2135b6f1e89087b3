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

static void pause_first(int side) {
    (void)side;
    prt_sleep_ns(PAUSE_NS);
}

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
                         .rounds = (int)PRT_MIN(PRT_MAX(LARGEST / size, 7), is_paused ? 201 : 501),
                         .target = is_paused ? 1 / 1.05 : target_for(is_upload)});
}

static void verify(void) {
    must(ptxrt_buffer_fill(buffer, 0, size, "", 1, NULL, &error));
    memset(landing, 0, size);
    our_upload();
    our_download();
    must(memcmp(source, landing, size) != 0);
}

int main(int argc, char **argv) {
    start(argc, argv);
    source = random_ints(LARGEST, 1);
    landing = random_ints(LARGEST, 2);
    buffer = new_buffer(size = LARGEST);
    must(cu->MemAlloc(&memory, size) || cu->MemHostAlloc(&pinned, size, 0));
    memcpy(pinned, source, size);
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
