#include "cpu/lower/decoder.h"

#include "base/error.h"

void prt_cpu_fail(prt_cpu_decoder *decoder, ptxrt_status status, uint32_t line, const char *format,
                  ...) {
    if (decoder->status != PTXRT_OK)
        return;
    prt_text text = {0};
    va_list arguments;
    va_start(arguments, format);
    prt_text_vprintf(&text, format, arguments);
    va_end(arguments);
    decoder->status = prt_fail(decoder->error, status, "%s", prt_text_string(&text));
    prt_locate_error(decoder->error, &decoder->entity->unit->source, line, decoder->position);
    prt_text_free(&text);
}

void prt_cpu_invalid(prt_cpu_decoder *decoder, const char *format, ...) {
    const prt_site *site = decoder->line->site;
    prt_text text = {0};
    va_list arguments;
    va_start(arguments, format);
    prt_text_vprintf(&text, format, arguments);
    va_end(arguments);
    prt_cpu_fail(decoder, PTXRT_ERROR_COMPILE, site->line, "%.*s: %s", (int)site->name.length,
                 site->name.text, prt_text_string(&text));
    prt_text_free(&text);
}

void prt_cpu_refuse(prt_cpu_decoder *decoder, const char *reason) {
    const prt_site *site = decoder->line->site;
    prt_cpu_fail(decoder, PTXRT_ERROR_UNSUPPORTED, site->line, "the CPU device cannot run %.*s: %s",
                 (int)site->name.length, site->name.text,
                 reason ? reason : "this form is not supported");
}

bool prt_cpu_allocated(prt_cpu_decoder *decoder, bool succeeded) {
    if (!succeeded && decoder->status == PTXRT_OK)
        decoder->status = prt_no_memory(decoder->error);
    return succeeded;
}

static void *allocate(prt_cpu_decoder *decoder, prt_arena *arena, size_t count, size_t size) {
    void *memory = decoder->status == PTXRT_OK ? prt_arena_alloc(arena, count, size) : NULL;
    prt_cpu_allocated(decoder, memory);
    return memory;
}

void *prt_cpu_scratch(prt_cpu_decoder *decoder, size_t count, size_t size) {
    return allocate(decoder, &decoder->scratch, count, size);
}

void *prt_cpu_lasting(prt_cpu_decoder *decoder, size_t count, size_t size) {
    return allocate(decoder, &decoder->routine->arena, count, size);
}

const void *prt_cpu_keep(prt_cpu_decoder *decoder, const void *data, size_t size) {
    void *copy = prt_cpu_lasting(decoder, 1, size);
    return copy ? memcpy(copy, data, size) : NULL;
}

bool prt_cpu_push(prt_cpu_decoder *decoder, prt_cpu_numbers *list, uint32_t number) {
    if (!prt_cpu_allocated(
            decoder, prt_reserve(&list->items, &list->capacity, list->count + 1, sizeof number)))
        return false;
    list->items[list->count++] = number;
    return true;
}
