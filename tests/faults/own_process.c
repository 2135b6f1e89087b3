#include "own_process.h"

#include "base/file.h"
#include "stand_in.h"

#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SKIPPED = 77, SECONDS_TO_HANG = 100 };

pid_t start_child(void) {
    (void)fflush(NULL);
    pid_t child = fork();
    require(child >= 0);
    if (child == 0)
        alarm(SECONDS_TO_HANG);
    return child;
}

static int wait_for(pid_t child) {
    int status = 0;
    require(waitpid(child, &status, 0) == child);
    if (WIFEXITED(status))
        return WEXITSTATUS(status);
    print_error("a child was ended by the signal \"%s\"\n", strsignal(WTERMSIG(status)));
    return -1;
}

void require_success(pid_t child) { require(wait_for(child) == 0); }

void skip_own_process(void) { _exit(SKIPPED); }

/* Asked in another process, so that the test's own starts with the driver untouched. */
static bool has_gpu(void) {
    static int status = -1;
    if (status < 0) {
        pid_t child = start_child();
        if (child == 0)
            _exit(ptxrt_gpu_count(&(uint32_t){0}, NULL));
        status = wait_for(child);
    }
    return status == PTXRT_OK;
}

void run_in_own_process(void **state, void (*body)(void)) {
    test_subject = *(subject *)*state;
    if (test_subject == GPU && !has_gpu())
        skip();
    pid_t child = start_child();
    if (child == 0) {
        /* cmocka would catch a crash, and go on to the next test in this process too. */
        static const int crashes[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGSYS};
        for (size_t i = 0; i < COUNT(crashes); i++)
            (void)signal(crashes[i], SIG_DFL);
        if (test_subject == STAND_IN)
            stand_in_install();
        body();
        exit(0);
    }
    int status = wait_for(child);
    if (status == SKIPPED)
        skip();
    assert_int_equal(status, 0);
}

static void count_entry(void *count, const prt_folder_entry *entry) { ++*(size_t *)count; }

size_t count_entries(const char *folder) {
    size_t count = 0;
    require(prt_folder_list(folder, count_entry, &count));
    return count;
}
