/* printf, assert, malloc and free. */
#include "cpu/machine/access.h"

#include <inttypes.h>
#include <stdio.h>

enum { MAX_STRING = 1 << 20, MAX_FIELD = 1 << 16 };

typedef struct caller {
    prt_cpu_warp *warp;
    const prt_cpu_op *op;
    unsigned lane;
    uint64_t args; /* the next of printf's */
    uint32_t arg_count;
} caller;

static bool read_bytes(const caller *from, uint64_t address, void *out, uint32_t size) {
    return !from->warp->block->has_failed && prt_cpu_read(&from->warp->lanes, from->op, from->lane,
                                                          PRT_PTX_GENERIC, address, out, size, 1);
}

static void read_string(const caller *from, uint64_t address, size_t limit, prt_text *out) {
    char next = 0;
    for (size_t i = 0; i < limit && read_bytes(from, address + i, &next, 1) && next; i++)
        prt_text_append(out, &next, 1);
}

/* ---- printf ---------------------------------------------------------------------------------- */

typedef struct conversion {
    char flags[8];
    int width, precision;
    unsigned bits; /* of an integer */
    char letter;
} conversion;

static uint64_t next_argument(caller *from, uint32_t size) {
    uint64_t value = 0;
    from->args = prt_cpu_align(from->args, size);
    read_bytes(from, from->args, &value, size);
    from->args += size;
    from->arg_count++;
    return value;
}

static int read_field(caller *from, const char **at) {
    int value = 0;
    if (**at == '*') {
        ++*at;
        value = (int32_t)next_argument(from, 4);
    } else {
        for (; **at >= '0' && **at <= '9'; ++*at)
            value = PRT_MIN(value, MAX_FIELD) * 10 + (**at - '0');
    }
    return PRT_MAX(-MAX_FIELD, PRT_MIN(value, MAX_FIELD));
}

/* Reads what follows a `%`, up to its letter. */
static const char *read_conversion(caller *from, const char *at, conversion *out) {
    *out = (conversion){.precision = -1, .bits = 32};
    for (; *at && strchr("-+ #0", *at); at++)
        if (!strchr(out->flags, *at))
            out->flags[strlen(out->flags)] = *at;
    out->width = read_field(from, &at);
    if (*at == '.') {
        at++;
        out->precision = read_field(from, &at);
    }
    for (; *at && strchr("hlzjtL", *at); at++)
        out->bits = *at == 'h' ? PRT_MAX(out->bits / 2, 8) : 64;
    out->letter = *at;
    return at;
}

static void print_integer(caller *from, const conversion *how, prt_text *out) {
    char format[24];
    snprintf(format, sizeof format, "%%%s*.*ll%c", how->flags, how->letter);
    uint64_t value = next_argument(from, how->bits == 64 ? 8 : 4) & UINT64_MAX >> (64 - how->bits);
    uint64_t sign = strchr("di", how->letter) ? UINT64_C(1) << (how->bits - 1) : 0;
    prt_text_printf(out, format, how->width, how->precision, (long long)((value ^ sign) - sign));
}

static void print_float(caller *from, const conversion *how, prt_text *out) {
    char format[24];
    snprintf(format, sizeof format, "%%%s*.*%c", how->flags, how->letter);
    uint64_t bits = next_argument(from, 8);
    double value = 0;
    memcpy(&value, &bits, sizeof value);
    prt_text_printf(out, format, how->width, how->precision, value);
}

static void print_text(caller *from, const conversion *how, prt_text *out) {
    prt_text text = {0};
    uint64_t value = next_argument(from, how->letter == 'c' ? 4 : 8);
    int width = strchr(how->flags, '-') && how->width > 0 ? -how->width : how->width;
    if (how->letter == 'c') {
        prt_text_printf(out, "%*c", width, (unsigned char)value);
        return;
    }
    if (!value)
        prt_text_printf(&text, "%s", how->letter == 'p' ? "(nil)" : "(null)");
    else if (how->letter == 'p')
        prt_text_printf(&text, "0x%" PRIx64, value);
    else
        read_string(from, value, how->precision < 0 ? MAX_STRING : (size_t)how->precision, &text);
    prt_text_printf(out, "%*s", width, prt_text_string(&text));
    out->failed |= text.failed;
    prt_text_free(&text);
}

static void format_text(caller *from, const char *at, prt_text *out) {
    while (*at && !from->warp->block->has_failed && out->length < MAX_STRING) {
        size_t plain = strcspn(at, "%");
        prt_text_append(out, at, plain);
        const char *percent = at += plain;
        if (!*at)
            break;
        conversion how;
        at = read_conversion(from, at + 1, &how);
        at += how.letter != 0;
        if (how.letter == '%')
            prt_text_append(out, "%", 1);
        else if (!how.letter || !strchr("diouxXaAeEfFgGcsp", how.letter))
            prt_text_append(out, percent, (size_t)(at - percent));
        else if (strchr("diouxX", how.letter))
            print_integer(from, &how, out);
        else if (strchr("csp", how.letter))
            print_text(from, &how, out);
        else
            print_float(from, &how, out);
    }
}

/* Like the driver, it writes to the process's standard output and counts the arguments. */
static uint64_t call_vprintf(prt_cpu_warp *warp, const prt_cpu_op *op, unsigned lane,
                             const uint64_t *args) {
    caller from = {warp, op, lane, args[1], 0};
    if (!args[0])
        return UINT64_MAX;
    prt_text format = {0}, text = {0};
    read_string(&from, args[0], MAX_STRING, &format);
    format_text(&from, prt_text_string(&format), &text);
    if (format.failed || text.failed)
        prt_cpu_fail_for_memory(warp->block);
    if (!warp->block->has_failed)
        fwrite(prt_text_string(&text), 1, PRT_MIN(text.length, MAX_STRING), stdout);
    atomic_store(&warp->block->run->has_printed, true);
    prt_text_free(&format);
    prt_text_free(&text);
    return from.arg_count;
}

/* ---- The others ------------------------------------------------------------------------------ */

static uint64_t call_assertfail(prt_cpu_warp *warp, const prt_cpu_op *op, unsigned lane,
                                const uint64_t *args) {
    const caller from = {warp, op, lane, 0, 0};
    prt_text text = {0}, test = {0}, file = {0}, function = {0};
    read_string(&from, args[0], args[0] ? MAX_FIELD : 0, &test);
    read_string(&from, args[1], args[1] ? MAX_FIELD : 0, &file);
    read_string(&from, args[3], args[3] ? MAX_FIELD : 0, &function);
    prt_explain_assertion(&text, prt_text_string(&test), prt_text_string(&file), (uint32_t)args[2],
                          args[3] ? prt_text_string(&function) : NULL);
    prt_text_free(&test);
    prt_text_free(&file);
    prt_text_free(&function);
    if (!warp->block->has_failed)
        prt_cpu_fault(warp, op, lane, "%s", prt_text_string(&text));
    prt_text_free(&text);
    return 0;
}

static uint64_t call_malloc(prt_cpu_warp *warp, const prt_cpu_op *op, unsigned lane,
                            const uint64_t *args) {
    (void)op, (void)lane;
    return prt_cpu_heap_allocate(warp->block->run->kernel->program->addresses, args[0]);
}

static uint64_t call_aligned_malloc(prt_cpu_warp *warp, const prt_cpu_op *op, unsigned lane,
                                    const uint64_t *args) {
    return args[1] <= PRT_HEAP_ALIGNMENT ? call_malloc(warp, op, lane, args) : 0;
}

static uint64_t call_free(prt_cpu_warp *warp, const prt_cpu_op *op, unsigned lane,
                          const uint64_t *args) {
    prt_cpu_block *block = warp->block;
    if (args[0] && !prt_cpu_heap_free(block->run->kernel->program->addresses, args[0]))
        prt_cpu_fault(warp, op, lane,
                      "invalid free of 0x%" PRIx64
                      ": it is already freed, or malloc did not return it",
                      args[0]);
    memset(block->regions, 0, sizeof block->regions);
    return 0;
}

const prt_cpu_system_call *prt_cpu_find_system_call(prt_span name) {
    static const prt_cpu_system_call calls[] = {
        {"vprintf", 2, call_vprintf},
        {"__assertfail", 5, call_assertfail},
        {"malloc", 1, call_malloc},
        {"__cuda_syscall_aligned_malloc", 2, call_aligned_malloc},
        {"free", 1, call_free}};
    for (size_t i = 0; i < PRT_COUNT(calls); i++)
        if (strlen(calls[i].name) == name.length && !memcmp(calls[i].name, name.text, name.length))
            return &calls[i];
    return NULL;
}
