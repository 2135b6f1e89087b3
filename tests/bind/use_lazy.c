/* Threads race to make a kernel's first launch, beside another kernel that does not compile. */
#include "lazy.h"

#include <pthread.h>
#include <stdio.h>

enum { THREADS = 8 };

static lazy_kernels_t kernels;
static ptxrt_buffer *total;
static pthread_barrier_t start;

static void *count(void *unused) {
    ptxrt_launch_options one = ptxrt_blocks(1, 1);
    pthread_barrier_wait(&start);
    lazy_kernels_count(&kernels, &one, total, NULL);
    return unused;
}

int main(void) {
    ptxrt_device *device;
    int value = 0;
    if (ptxrt_device_open(NULL, &device, NULL) || lazy_kernels_load(device, &kernels, NULL) ||
        ptxrt_buffer_create(device, PTXRT_MEMORY_DEVICE, PTXRT_I32, sizeof value, &total, NULL) ||
        ptxrt_buffer_upload(total, 0, &value, sizeof value, NULL, NULL))
        return 1;
    pthread_t threads[THREADS];
    pthread_barrier_init(&start, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, count, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    ptxrt_buffer_download(total, 0, &value, sizeof value, NULL, NULL);

    ptxrt_error *error = NULL;
    ptxrt_launch_options one = ptxrt_blocks(1, 1);
    lazy_kernels_broken(&kernels, &one, &error);
    printf("%d\n%s\n", value, ptxrt_error_message(error));
    ptxrt_release(error);
    ptxrt_release(total);
    lazy_kernels_release(&kernels);
    ptxrt_release(device);
    return 0;
}
