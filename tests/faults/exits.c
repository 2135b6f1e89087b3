/* A process can exit with live handles and queued work, and release them as it does. */
#include "own_process.h"

#include "stand_in.h"

#include <pthread.h>
#include <stdatomic.h>

static workload live;
static bool destructor_releases;

static void start_working(void) {
    workload_open(&live, subject_name());
    workload_stage(&live);
    for (int i = 0; i < 10; i++)
        workload_queue(&live);
}

static void release_everything(void) {
    workload_release(&live);
    require(test_subject != STAND_IN || !stand_in_verdict());
}

__attribute__((destructor)) static void destruct(void) {
    if (destructor_releases)
        release_everything();
}

IN_OWN_PROCESS(with_live_handles_and_queued_work) { start_working(); }

IN_OWN_PROCESS(with_a_kernel_that_never_ends) {
    static const char ptx[] = ".version 7.0\n.target sm_75\n.address_size 64\n"
                              ".entry forever() { again: bra again; }";
    static ptxrt_module *module;
    static ptxrt_kernel *kernel;
    ptxrt_launch_options options = ptxrt_blocks(8, 32);
    start_working();
    require_ok(ptxrt_module_load_memory(live.device, ptx, strlen(ptx), NULL, &module, NULL));
    require_ok(ptxrt_module_get_kernel(module, "forever", &kernel, NULL));
    workload_finish(&live);
    require_ok(ptxrt_launch(kernel, &options, NULL, 0, NULL));
    require(ptxrt_device_wait(live.device, 20, NULL) == PTXRT_ERROR_TIMEOUT);
}

/* Handlers run in reverse, so a real driver has shut down by the time that this one does. */
IN_OWN_PROCESS(releasing_in_an_early_atexit_handler) {
    require(atexit(release_everything) == 0);
    start_working();
}

IN_OWN_PROCESS(releasing_in_a_late_atexit_handler) {
    start_working();
    require(atexit(release_everything) == 0);
}

IN_OWN_PROCESS(releasing_in_a_destructor) {
    destructor_releases = true;
    start_working();
}

static void release_with_the_thread(void *unused) { release_everything(); }

static void *work_and_end(void *unused) {
    static pthread_key_t key;
    require(pthread_key_create(&key, release_with_the_thread) == 0);
    require(pthread_setspecific(key, &live) == 0);
    start_working();
    return NULL;
}

IN_OWN_PROCESS(releasing_as_a_thread_ends) {
    pthread_t thread;
    require(pthread_create(&thread, NULL, work_and_end, NULL) == 0);
    pthread_join(thread, NULL);
    require(!live.device);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_EACH(with_live_handles_and_queued_work),
        ON(CPU, with_a_kernel_that_never_ends),
        ON_EACH(releasing_in_an_early_atexit_handler),
        ON_EACH(releasing_in_a_late_atexit_handler),
        ON_EACH(releasing_in_a_destructor),
        ON_EACH(releasing_as_a_thread_ends),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
