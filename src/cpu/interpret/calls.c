/* call, ret and exit. */
#include "cpu/interpret/instructions.h"
#include "cpu/lower/places.h"
#include "cpu/machine/frames.h"

#include <inttypes.h>

typedef struct call_site {
    const prt_cpu_entity *callee; /* NULL if the address is in row a */
    const prt_cpu_system_call *system;
    prt_cpu_places args, results;
} call_site;

/* ---- Arguments and results ------------------------------------------------------------------- */

static char *locate(const prt_cpu_warp *warp, const prt_cpu_frame *frame,
                    const prt_cpu_place *place, size_t lane) {
    if (place->kind == PRT_IN_LOCAL)
        return warp->local + lane * warp->local_pitch + frame->local_base + place->at;
    unsigned which = place->at % PRT_BASES;
    char *base = which == PRT_OWN_ROWS        ? frame->rows
                 : which == PRT_CONSTANT_ROWS ? frame->routine->constants - PRT_CONSTANT_ROWS
                                              : warp->lanes.base[which];
    return base + place->at + lane * place->pitch;
}

static bool fit(const prt_cpu_places *given, const prt_cpu_places *taken) {
    for (uint32_t i = 0; i < given->count && given->count == taken->count; i++)
        if ((given->items[i].kind == PRT_IN_PREDICATE) !=
            (taken->items[i].kind == PRT_IN_PREDICATE))
            return false;
    return given->count == taken->count;
}

/* For an argument or result in local memory. One that comes from elsewhere counts as set. */
static void pass_unset(const prt_cpu_warp *warp, char *to, const char *from, size_t size) {
    const size_t plane = (size_t)PRT_LANES * warp->local_pitch, unit = sizeof(prt_cpu_origin);
    if (!from) {
        memset(to + plane, UINT8_MAX, size);
        return;
    }
    memcpy(to + plane, from + plane, size);
    for (size_t i = 0; i < size; i++) {
        const char *origin = from + 2 * plane + i - (uintptr_t)(from + i) % unit;
        if ((uint8_t)from[plane + i] != UINT8_MAX)
            memcpy(to + 2 * plane + i - (uintptr_t)(to + i) % unit, origin, unit);
    }
}

static void pass(const prt_cpu_warp *warp, uint32_t lanes, const prt_cpu_frame *to_frame,
                 const prt_cpu_places *to, const prt_cpu_frame *from_frame,
                 const prt_cpu_places *from) {
    for (uint32_t i = 0; i < to->count; i++) {
        const prt_cpu_place *target = &to->items[i], *source = &from->items[i];
        if (target->kind == PRT_IN_PREDICATE) {
            uint32_t *bits = PRT_U32S(locate(warp, to_frame, target, 0));
            *bits = (*bits & ~lanes) | (*PRT_U32S(locate(warp, from_frame, source, 0)) & lanes);
            continue;
        }
        size_t size = PRT_MIN(target->size, source->size);
        PRT_EACH_OF(lane, size ? lanes : 0) {
            char *to_bytes = locate(warp, to_frame, target, lane);
            const char *from_bytes = locate(warp, from_frame, source, lane);
            memcpy(to_bytes, from_bytes, size);
            if (to_frame->routine->shadow_count && target->kind == PRT_IN_LOCAL)
                pass_unset(warp, to_bytes, source->kind == PRT_IN_LOCAL ? from_bytes : NULL, size);
        }
    }
}

static void pass_common(const prt_cpu_warp *warp, uint32_t lanes, const prt_cpu_frame *to,
                        const prt_cpu_frame *from) {
    if (to->routine->common.count &&
        to->routine->sites[0]->source == from->routine->sites[0]->source)
        pass(warp, lanes, to, &to->routine->common, from, &from->routine->common);
}

/* ---- Handlers -------------------------------------------------------------------------------- */

static void call_system(prt_cpu_warp *warp, const prt_cpu_op *op, const prt_cpu_system_call *system,
                        uint32_t lanes) {
    const call_site *site = op->with.pointer;
    PRT_EACH_OF(lane, lanes) {
        uint64_t args[PRT_MAX_SYSTEM_PARAMS] = {0};
        for (uint32_t i = 0; i < PRT_MIN(site->args.count, system->param_count); i++) {
            const prt_cpu_place *place = &site->args.items[i];
            if (place->size)
                memcpy(&args[i], locate(warp, warp->frame, place, lane), PRT_MIN(place->size, 8));
        }
        uint64_t result = system->call(warp, op, lane, args);
        if (warp->block->has_failed)
            return;
        const prt_cpu_place *place = site->results.items;
        if (!site->results.count || !place->size)
            continue;
        char *to = memcpy(locate(warp, warp->frame, place, lane), &result, PRT_MIN(place->size, 8));
        if (warp->frame->routine->shadow_count && place->kind == PRT_IN_LOCAL)
            pass_unset(warp, to, NULL, place->size);
    }
}

/* Moves lanes from the group that is calling into a new one. */
static void call_function(prt_cpu_warp *warp, const prt_cpu_op *op, prt_cpu_group *caller,
                          const prt_cpu_entity *callee, uint32_t lanes) {
    const call_site *site = op->with.pointer;
    const prt_cpu_routine *routine = callee->routine;
    prt_cpu_places params = routine->params, args = site->args;
    params.count -= routine->is_variadic;
    bool has_rest = routine->is_variadic && args.count > params.count;
    args.count -= has_rest;
    if (!fit(&args, &params) || (site->results.count && !fit(&site->results, &routine->results))) {
        prt_text name = {0};
        prt_append_source_name(&name, callee->item->name);
        prt_cpu_fault(warp, op, (unsigned)__builtin_ctz(lanes),
                      "the call's arguments or results do not fit %s", prt_text_string(&name));
        prt_text_free(&name);
        return;
    }
    prt_cpu_place rest = {.kind = PRT_IN_LOCAL,
                          .at = routine->local_size,
                          .size = has_rest ? args.items[args.count].size : 0};
    prt_cpu_frame *frame = prt_cpu_push_frame(warp, op, routine, lanes, rest.size);
    if (!frame)
        return;
    pass_common(warp, lanes, frame, warp->frame);
    pass(warp, lanes, frame, &params, warp->frame, &args);
    pass(warp, lanes, frame, &(prt_cpu_places){&rest, has_rest}, warp->frame,
         &(prt_cpu_places){args.items + args.count, has_rest});
    caller->mask &= ~lanes;
    *(caller->mask ? &warp->groups[warp->group_count++] : caller) =
        (prt_cpu_group){routine->ops, frame, lanes};
}

static void call_address(prt_cpu_warp *warp, const prt_cpu_op *op, prt_cpu_group *caller,
                         uint64_t address, uint32_t lanes) {
    const prt_cpu_program *program = warp->block->run->kernel->program;
    uint64_t position = (address - PRT_FUNCTION_BASE) / PRT_FUNCTION_STEP;
    const prt_cpu_entity *callee = address % PRT_FUNCTION_STEP || position >= program->entity_count
                                       ? NULL
                                       : &program->entities[position];
    const prt_cpu_system_call *system = callee && !callee->item->is_definition
                                            ? prt_cpu_find_system_call(callee->item->name)
                                            : NULL;
    if (system)
        call_system(warp, op, system, lanes);
    else if (callee && callee->is_address_taken && callee->routine)
        call_function(warp, op, caller, callee, lanes);
    else
        prt_cpu_fault(warp, op, (unsigned)__builtin_ctz(lanes),
                      "call through 0x%" PRIx64 ", which is not the address of a function",
                      address);
}

PRT_CPU_HANDLER(call) {
    prt_cpu_warp *self = prt_cpu_warp_of(warp);
    prt_cpu_group *caller = prt_cpu_running(self);
    const call_site *site = op->with.pointer;
    if (site->system) {
        call_system(self, op, site->system, warp->mask);
    } else if (site->callee) {
        call_function(self, op, caller, site->callee, warp->mask);
    } else {
        for (uint32_t left = warp->mask, same; left && !self->block->has_failed; left &= ~same) {
            uint64_t address = PRT_U64S(a)[__builtin_ctz(left)];
            same = 0;
            PRT_EACH_OF(lane, left) same |= (uint32_t)(PRT_U64S(a)[lane] == address) << lane;
            call_address(self, op, caller, address, same);
        }
    }
}

static void exit_gang(prt_cpu_lanes *warp, const prt_cpu_lanes *last,
                      __attribute__((unused)) const prt_cpu_op *op) {
    for (;; warp = warp->next) {
        prt_cpu_warp *self = prt_cpu_warp_of(warp);
        for (prt_cpu_frame *frame = self->frame, *parent; frame; frame = parent) {
            parent = frame->parent;
            prt_cpu_leave(self->block, frame, warp->mask);
        }
        self->group_count--;
        self->live &= ~warp->mask;
        self->block->live_warps -= !self->live;
        if (warp == last)
            break;
    }
    /* Warps that exit together leave no lanes of their own waiting. */
    prt_cpu_settle_exchanges(prt_cpu_warp_of(warp));
    prt_cpu_settle_barriers(prt_cpu_warp_of(warp));
}

static const prt_cpu_handler exit_lanes = {exit_gang, exit_gang};

PRT_CPU_HANDLER(return_lanes) {
    prt_cpu_warp *self = prt_cpu_warp_of(warp);
    prt_cpu_frame *frame = self->frame;
    const call_site *site = frame->call->with.pointer;
    pass_common(self, warp->mask, frame->parent, frame);
    pass(self, warp->mask, frame->parent, &site->results, frame, &frame->routine->results);
    PRT_EACH_OF(lane, warp->mask) self->top[lane] = frame->saved_top[lane];
    *prt_cpu_running(self) = (prt_cpu_group){frame->call + 1, frame->parent, warp->mask};
    prt_cpu_leave(self->block, frame, warp->mask);
    /* Calls are free, so that endless recursion overflows in one warp before the others follow. */
    self->budget--;
}

/* ---- Decoding -------------------------------------------------------------------------------- */

static void name_callee(prt_cpu_decoder *decoder, prt_cpu_entity *callee, call_site *site) {
    const prt_ptx_item *item = callee->item;
    site->callee = callee;
    site->system = item->is_definition ? NULL : prt_cpu_find_system_call(item->name);
    if (item->kind != PRT_PTX_FUNCTION)
        prt_cpu_invalid(decoder, "%.*s is not a function", (int)item->name.length, item->name.text);
    else if (item->is_definition)
        prt_cpu_use_function(decoder, callee);
    else if (!site->system)
        prt_cpu_refuse_undefined(decoder, callee);
}

static const prt_ptx_operand *take_list(prt_cpu_decoder *decoder, uint32_t *next) {
    static const prt_ptx_operand empty = {.kind = PRT_OPERAND_LIST};
    const prt_ptx_statement *statement = decoder->line->statement;
    bool is_list =
        *next < statement->operand_count && statement->operands[*next].kind == PRT_OPERAND_LIST;
    return is_list ? prt_cpu_operand_at(decoder, (*next)++) : &empty;
}

PRT_CPU_DECODER(prt_cpu_decode_call) {
    uint32_t next = 0;
    prt_cpu_take(decoder, "uni");
    const prt_ptx_operand *results = take_list(decoder, &next);
    const prt_ptx_operand *target = prt_cpu_operand_at(decoder, next++);
    const prt_ptx_operand *args = take_list(decoder, &next);
    call_site site = {0};
    prt_cpu_row address = 0;
    prt_cpu_entity *named =
        target->kind == PRT_OPERAND_NAME ? prt_cpu_home_of(decoder, target->symbol)->entity : NULL;
    if (named) {
        name_callee(decoder, named, &site);
    } else {
        address = prt_cpu_unsigned_source(decoder, target);
        decoder->routine->calls_indirectly = true;
    }
    if (next < statement->operand_count)
        prt_cpu_operand_at(decoder, next); /* the prototype: the callee's own is checked instead */
    const prt_ptx_item *callee = site.callee ? site.callee->item : NULL;
    if (callee && args->count != callee->param_count &&
        !(args->count + 1 == callee->param_count && callee->params[args->count].is_unsized))
        prt_cpu_invalid(decoder, "%.*s takes %u arguments, not %u", (int)callee->name.length,
                        callee->name.text, callee->param_count, args->count);
    site.results = prt_cpu_place_list(decoder, results, callee);
    site.args = prt_cpu_place_list(decoder, args, callee);
    const void *kept = prt_cpu_keep(decoder, &site, sizeof site);
    prt_cpu_emit_control(decoder, &call, address, 0, 0)->with.pointer = kept;
}

PRT_CPU_DECODER(prt_cpu_decode_ret) {
    prt_cpu_take(decoder, "uni");
    bool exits = variant || decoder->entity->item->kind == PRT_PTX_KERNEL;
    prt_cpu_emit_control(decoder, exits ? &exit_lanes : &return_lanes, 0, 0, 0);
}
