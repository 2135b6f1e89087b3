#include "compile/source/source.h"

#include "base/error.h"
#include "compile/source/refusal.h"
#include "compile/source/remedies.h"
#include "compile/source/source_types.h"

/* An instance whose parameters were not checked must be found by its name, which checks them. */
static void forget_unchecked_symbols(const prt_command *c, prt_text *symbols) {
    prt_text kept = {.failed = symbols->failed};
    const char *list = symbols->data;
    prt_span symbol;
    for (size_t i = 0; i < c->instances.count && prt_next_line(&list, &symbol); i++) {
        bool is_checked = strcmp(c->instances.items[i], c->bare_instances.items[i]) == 0;
        prt_text_printf(&kept, "%.*s\n", is_checked ? (int)symbol.length : 1,
                        is_checked ? symbol.text : "?");
    }
    prt_text_free(symbols);
    *symbols = kept;
}

static ptxrt_status compile(prt_command *c, prt_product *out, ptxrt_error **error) {
    c->wants_types = true;
    ptxrt_status status = prt_run_like_nvcc(c, out, error);
    if (status == PTXRT_ERROR_COMPILE)
        prt_explain_refusal(c, prt_text_string(&out->log), error);
    if (status == PTXRT_OK)
        status = prt_add_source_types(c, out, error);
    if (status == PTXRT_OK && c->ignores_parameters)
        forget_unchecked_symbols(c, &out->symbols);
    return status == PTXRT_OK && out->symbols.failed ? prt_no_memory(error) : status;
}

/* ---- The cache -------------------------------------------------------------------------------
 *
 * Where the compiler had questions, the entry for the files that were foreseen has no code, and
 * lists the questions. Answering them again gives the key of the entry that has the code. */

static prt_key with_files(prt_key key, const prt_command *c) {
    prt_key_add(&key, &c->includes.key, sizeof c->includes.key);
    return key;
}

static bool is_cacheable(const prt_command *c) {
    return !c->reads_unseen_files && !c->includes.is_incomplete && !c->includes.failed &&
           !c->failed;
}

static bool fetch(prt_command *c, prt_key options, prt_product *out) {
    if (!is_cacheable(c) || !prt_cache_get(with_files(options, c), out))
        return false;
    if (ptxrt_blob_size(out->code) > 0)
        return true;
    prt_includes_answer_list(&c->includes, prt_text_string(&out->symbols));
    prt_product_free(out);
    return is_cacheable(c) && prt_cache_get(with_files(options, c), out) &&
           ptxrt_blob_size(out->code) > 0;
}

static void store(const prt_command *c, prt_key options, prt_key foreseen,
                  const prt_product *product) {
    if (!is_cacheable(c))
        return;
    prt_cache_put(with_files(options, c), product);
    prt_product list = {.symbols = c->includes.questions};
    if (list.symbols.length > 0 && prt_blob_copy("", 0, &list.code, NULL) == PTXRT_OK)
        prt_cache_put(foreseen, &list);
    ptxrt_release(list.code);
}

static ptxrt_status fetch_or_compile(prt_command *c, prt_product *out, ptxrt_error **error) {
    prt_key options = prt_command_key(c), foreseen = with_files(options, c);
    if (fetch(c, options, out))
        return PTXRT_OK;
    PRT_TRY(compile(c, out, error));
    store(c, options, foreseen, out);
    return PTXRT_OK;
}

ptxrt_status prt_source_compile(const prt_source_job *job, prt_product *out, ptxrt_error **error) {
    prt_command c = {0};
    ptxrt_status status = prt_command_build(job, &c, error);
    if (status == PTXRT_OK)
        status = job->options->flags & PTXRT_LOAD_NO_CACHE ? compile(&c, out, error)
                                                           : fetch_or_compile(&c, out, error);
    if (status != PTXRT_OK)
        prt_product_free(out);
    prt_command_free(&c);
    return status;
}

bool prt_source_key(const prt_source_job *job, prt_key *out) {
    prt_command c = {0};
    bool is_known = !(job->options->flags & PTXRT_LOAD_NO_CACHE) &&
                    prt_command_build(job, &c, NULL) == PTXRT_OK;
    if (is_known)
        *out = with_files(prt_command_key(&c), &c);
    is_known = is_known && is_cacheable(&c) && !c.includes.may_ask;
    prt_command_free(&c);
    return is_known;
}

/* ---- Listing headers ------------------------------------------------------------------------- */

ptxrt_status prt_source_headers(const prt_source_job *job, bool with_absent, prt_text *out,
                                ptxrt_error **error) {
    prt_command c = {.includes = {.is_only_listing = true, .lists_absent = with_absent}};
    ptxrt_status status = prt_command_build(job, &c, error);
    if (status == PTXRT_OK && c.includes.may_ask && c.nvrtc_path)
        status = prt_ask_for_headers(&c, error);
    prt_text_append(out, prt_text_string(&c.includes.paths), c.includes.paths.length);
    prt_command_free(&c);
    return status;
}
