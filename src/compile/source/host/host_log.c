#include "compile/source/host/host_log.h"

#include "compile/source/diagnostics.h"
#include "compile/source/directives.h"

typedef enum place { ELSEWHERE, IN_HOST_CODE, IN_DECLARATION, IN_DEVICE_BODY } place;

static place place_of(const prt_host_code *h, const prt_diagnostic *said) {
    const prt_cu_token *all = h->outline.tokens.code.items;
    uint32_t first, end;
    if (!prt_host_code_line(h, said->file, said->line, &first, &end))
        return ELSEWHERE;
    if (first == end) /* a directive, such as the #pragma of a loop that is gone */
        return all[first].is_erased && all[first - 1].is_erased ? IN_HOST_CODE : ELSEWHERE;
    place found = IN_HOST_CODE;
    for (uint32_t at = first; at < end; at++) {
        const prt_piece *piece = &h->outline.pieces[all[at].piece];
        if (all[at].is_erased || piece->kind >= PRT_VARIABLE)
            continue;
        bool is_in_body = piece->is_function && piece->body && at > piece->body;
        found = PRT_MAX(found, is_in_body ? IN_DEVICE_BODY : IN_DECLARATION);
    }
    return found;
}

void prt_quieten_log(const prt_host_code *h, prt_text *log) {
    prt_text kept = {.failed = log->failed};
    const char *rest = prt_text_string(log);
    bool has_any = false;
    for (prt_diagnostic said; prt_next_diagnostic(&rest, &said);) {
        place where = place_of(h, &said);
        bool is_unused = prt_says(&said, "never referenced") || prt_says(&said, "never used");
        bool is_about_body = where == IN_DEVICE_BODY && !prt_says(&said, ": function \"");
        bool is_about_constant = prt_says(&said, "a __device__ variable("); /* only to NVRTC */
        bool is_idle = where == IN_HOST_CODE || is_about_constant || (is_unused && !is_about_body);
        if (said.is_error || !is_idle)
            prt_text_append(&kept, said.whole.text, said.whole.length);
        has_any = true;
    }
    prt_text_free(has_any ? log : &kept);
    if (has_any)
        *log = kept;
}

bool prt_fails_only_in_device_code(const prt_host_code *h, const char *log) {
    const prt_cu_token *all = h->outline.tokens.code.items;
    for (prt_diagnostic said; prt_next_diagnostic(&log, &said);) {
        uint32_t at, end;
        bool is_inside = !said.is_error || !prt_host_code_line(h, said.file, said.line, &at, &end);
        for (; !is_inside && at < end; at++) {
            uint32_t traits = h->outline.pieces[all[at].piece].traits;
            is_inside = (traits & (PRT_DEVICE | PRT_HOST)) == PRT_DEVICE;
        }
        if (!is_inside)
            return false;
    }
    return true;
}

static bool is_asked_for(const prt_command *c, const char *kernel) {
    for (size_t i = 0; i < c->bare_instances.count; i++) {
        const char *name = c->bare_instances.items[i];
        size_t end = strcspn(name, "< "), length = strlen(kernel);
        if (end >= length && strncmp(name + end - length, kernel, length) == 0 &&
            (end == length || name[end - length - 1] == ':'))
            return true;
    }
    return false;
}

void prt_note_missed_kernels(const prt_host_code *h, prt_text *log) {
    for (size_t i = 1; i < h->outline.count; i++) {
        const prt_piece *piece = &h->outline.pieces[i];
        prt_word *name = h->outline.tokens.code.items[piece->name].word;
        if (!name || !(name->traits & PRT_MISSED))
            continue;
        name->traits &= ~(uint32_t)PRT_MISSED;
        if (!is_asked_for(h->command, name->text))
            prt_text_printf(log,
                            "note: %s: the template %s may lack instances, as NVRTC cannot compile "
                            "the host code that launches it. Name them among the instances.\n",
                            h->command->name, name->text);
    }
}

bool prt_may_use_host_code(const char *ptx) {
    static const char *const provided[] = {" vprintf\n", " malloc\n", " free\n", " __assertfail\n"};
    for (const char *at = ptx; (at = strstr(at, "\n.extern .func")); at++) {
        prt_bytes line = {(const uint8_t *)at + 1, strcspn(at + 1, "\n") + 1};
        bool is_provided = false;
        for (size_t i = 0; i < PRT_COUNT(provided); i++)
            is_provided |= prt_search(line, provided[i]) < line.size;
        if (!is_provided)
            return true;
    }
    return false;
}

void prt_report_host_uses(const prt_host_code *h, const char *log, prt_text *out) {
    for (prt_diagnostic said; prt_next_diagnostic(&log, &said);) {
        const char *name = memchr(said.message.text, '"', said.message.length);
        if (!name || !prt_says(&said, PRT_HOST_MARK) || place_of(h, &said) != IN_DEVICE_BODY)
            continue;
        prt_text_printf(out,
                        "%.*s(%u): error: %.*s\" is host code, which device code cannot use: "
                        "declare it __device__\n",
                        (int)said.file.length, said.file.text, (unsigned)said.line,
                        (int)strcspn(name + 1, "\"\n") + 1, name);
    }
}
