/* Putting a report together. */
#include "report/report.h"

const char prt_trap_words[] = "the kernel executed a trap";
const char prt_grid_sync_remedy[] =
    "The kernel uses this_grid(), whose sync() traps unless it is given a cooperative launch. Ask "
    "for one in the launch options.";

/* A line break in it would pass for a line of the report. */
void prt_explain_assertion(prt_text *what, const char *test, const char *file, uint32_t line,
                           const char *function) {
    size_t start = what->length;
    prt_text_printf(what, "assertion `%s` failed at %s:%u%s%s", test, file, line,
                    function ? ", in " : "", function ? function : "");
    for (size_t i = start; i < what->length; i++)
        if (what->data[i] == '\n')
            what->data[i] = ' ';
}

ptxrt_error *prt_fault_report(const prt_fault *fault) {
    prt_text text = {0};
    prt_text_printf(&text, "%s: %s\n  in block (%u,%u,%u), thread (%u,%u,%u)\n  at ", fault->kernel,
                    fault->what, fault->block[0], fault->block[1], fault->block[2],
                    fault->thread[0], fault->thread[1], fault->thread[2]);
    prt_append_site(&text, &fault->site);
    for (uint32_t i = 0; i < fault->caller_count; i++) {
        if (fault->skips_callers && i + 1 == fault->caller_count)
            prt_text_printf(&text, "\n  ...");
        prt_text_printf(&text, "\n  called from ");
        prt_append_site(&text, &fault->callers[i]);
    }
    if (fault->remedy)
        prt_text_printf(&text, "\n  %s", fault->remedy);

    ptxrt_error *report = NULL;
    if (text.failed)
        prt_error_set_no_memory(&report);
    else
        prt_error_set(&report, PTXRT_ERROR_FAULT, "%s", prt_text_string(&text));
    prt_text_free(&text);
    return report;
}
