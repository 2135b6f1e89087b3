/* Gives each argument and variable its data, and each buffer its memory on the device. */
#include "data/format.h"
#include "data/npy.h"
#include "run/job.h"

#include <inttypes.h>

static uint32_t first_held(const request *asked) {
    return asked->argument_count + asked->setting_count;
}

const array_source *slot_source(const request *asked, uint32_t index) {
    if (index >= first_held(asked))
        return &asked->held[index - first_held(asked)].buffer.source;
    if (index < asked->argument_count)
        return asked->arguments[index].role >= RECORD_FILE ? &asked->arguments[index].source : NULL;
    const setting *variable = &asked->settings[index - asked->argument_count];
    return variable->is_result ? NULL : &variable->source;
}

static uint64_t seed_of(const request *asked, uint32_t index) {
    uint64_t position = index;
    if (index >= first_held(asked)) {
        const held_buffer *held = &asked->held[index - first_held(asked)];
        position = held->owner ^ (uint64_t)(held->field->position + 1) << 16;
    }
    return asked->seed << 32 ^ asked->seed >> 32 ^ position;
}

/* Reads the files that a slot will be compared with, and checks those that it will be saved in. */
static int claim(job *work, uint32_t index) {
    const request *asked = work->asked;
    slot *to = &work->slots[index];
    int status = 0;
    for (uint32_t i = 0; !status && i < asked->expectations.count; i++)
        if (asked->expectations.items[i].index == index) {
            array like = array_as_numbers(&to->input);
            const char *path = asked->expectations.items[i].path;
            array_source file =
                array_source_like(path, format_of(path) == TEXT_FORMAT ? &like : &to->input);
            to->claimed = true;
            status = array_load(&file, 0, &work->expected[i]);
        }
    for (uint32_t i = 0; !status && i < asked->saves.count; i++)
        if (asked->saves.items[i].index == index) {
            to->claimed = true;
            status = array_check_format(&to->input, asked->saves.items[i].path);
        }
    return status;
}

int slots_read(job *work) {
    const request *asked = work->asked;
    int status = 0;
    for (uint32_t i = 0; !status && i < work->slot_count; i++) {
        const array_source *source = slot_source(asked, i);
        if (!source || array_source_awaits_type(source))
            continue;
        status = array_load(source, seed_of(asked, i), &work->slots[i].input);
        if (!status && i < asked->argument_count)
            status = claim(work, i);
    }
    return status;
}

/* The library sees strings and times as bytes, so it cannot check them. */
static int check_numbers(const array_source *source, const array *values, ptxrt_type wanted,
                         const char *context) {
    const char *misfit = npy_misfit(values, wanted);
    if (!misfit)
        return 0;
    return fail("%s is an array of %s (%s), but the kernel takes numbers of type %s; convert it "
                "with astype() before saving",
                context, misfit, source->values, ptxrt_type_name(wanted));
}

static int create_buffer(job *work, argument_role role, slot *to) {
    if (ptxrt_buffer_create(work->state->device, PTXRT_MEMORY_DEVICE, array_element(&to->input),
                            to->input.size, &to->buffer, &work->error))
        return job_failed(work);
    if (role != IN || to->claimed) {
        to->result = to->input;
        to->result.data = allocate(to->input.size, 1);
    }
    return 0;
}

/* ---- Buffers that a struct holds ------------------------------------------------------------- */

/* A buffer of the pointee's type has the library apply a launch's rules. */
static int check_pointee(job *work, const held_buffer *held, const array *values,
                         const char *context) {
    const ptxrt_layout *pointee = held->field->pointee;
    ptxrt_type wanted, given = array_element(values);
    if (!layout_size(pointee))
        return 0;
    ptxrt_buffer *model;
    if (check_numbers(&held->buffer.source, values, layout_type(pointee), context) ||
        record_define_like(pointee, context, &wanted))
        return EXIT_FAILURE;
    if (ptxrt_buffer_create(work->state->device, PTXRT_MEMORY_DEVICE, wanted, 0, &model,
                            &work->error))
        return job_failed(work);
    ptxrt_error *error = NULL;
    int status = 0;
    if (ptxrt_buffer_expect(model, given, &error)) {
        char *lead = format_text(", not %s", ptxrt_type_name(given));
        const char *found = strstr(ptxrt_error_message(error), lead);
        status = fail("%s is a buffer of %s, but the kernel takes a pointer to %s%s", context,
                      ptxrt_type_name(given), ptxrt_type_name(wanted),
                      found ? found + strlen(lead) : "");
        free(lead);
    }
    ptxrt_release(error);
    ptxrt_release(model);
    return status;
}

/* A held buffer goes by its field's path, and by its position among the values. */
static void find_files(const file_list *files, const char *owner, const initializer *field,
                       uint32_t index) {
    char *by_position = format_text("%s.%zu", owner, field->position);
    char *by_path = format_text("%s%s", owner, field->path ? field->path : "");
    for (size_t i = 0; i < files->count; i++) {
        indexed_file *file = &files->items[i];
        if (file->field && (!strcmp(file->field, by_position) || !strcmp(file->field, by_path)))
            file->index = index;
    }
    free(by_position);
    free(by_path);
}

static int bind_held(job *work, uint32_t index, const char *owner_context) {
    const request *asked = work->asked;
    const held_buffer *held = &asked->held[index - first_held(asked)];
    const initializer *field = held->field;
    slot *to = &work->slots[index], *owner = &work->slots[held->owner];
    const char *owner_name =
        owner->label + (held->owner < asked->argument_count ? strlen("arg") : 0);
    find_files(&asked->saves, owner_name, field, index);
    find_files(&asked->expectations, owner_name, field, index);
    to->label = field->path ? format_text("%s%s", owner->label, field->path)
                            : format_text("%s.%zu", owner->label, field->position);

    array_source source = held->buffer.source;
    source.may_be_complex = layout_is_vector(field->pointee);
    int status =
        array_source_awaits_type(&source)
            ? array_load_implied(&source, field->pointee, seed_of(asked, index), &to->input)
            : 0;
    const char *path = to->label + strlen(owner->label);
    char *context = format_text("%s: the field %s", owner_context, path + (*path == '.'));
    if (!status)
        status = check_pointee(work, held, &to->input, context);
    free(context);
    if (!status)
        status = claim(work, index);
    if (!status)
        status = create_buffer(work, held->buffer.role, to);
    if (status)
        return status;
    uint64_t address = ptxrt_buffer_address(to->buffer);
    memcpy(owner->input.data + field->offset, &address, sizeof address);
    return address || !to->input.size ? 0 : fail("%s: no memory on the device", source.text);
}

static int bind_all_held(job *work, uint32_t owner, const char *context) {
    int status = 0;
    for (uint32_t i = 0; !status && i < work->asked->held_count; i++)
        if (work->asked->held[i].owner == owner)
            status = bind_held(work, first_held(work->asked) + i, context);
    return status;
}

static int check_found(const job *work, const char *option, const file_list *files) {
    const request *asked = work->asked;
    for (size_t k = 0; k < files->count; k++) {
        const indexed_file *file = &files->items[k];
        if (file->index != NO_SLOT)
            continue;
        growing_text names = {0};
        for (uint32_t i = 0; i < asked->held_count; i++)
            text_append(&names, "%s%s", i ? ", " : "",
                        work->slots[first_held(asked) + i].label +
                            (asked->held[i].owner < asked->argument_count ? strlen("arg") : 0));
        usage("%s %s: no field of that name holds a buffer; these do: %s", option, file->field,
              names.data);
        free(names.data);
        return EXIT_USAGE;
    }
    return 0;
}

static void forget_found(const file_list *files) {
    for (uint32_t i = 0; i < files->count; i++)
        if (files->items[i].field)
            files->items[i].index = NO_SLOT;
}

/* ---- Arguments and variables ----------------------------------------------------------------- */

static int make_tensor_map(job *work, uint32_t index) {
    const argument *given = &work->asked->arguments[index];
    slot *to = &work->slots[index];
    unsigned rank = given->tile.rank;
    if (to->input.shape.rank != rank)
        return usage("--tensor-map %" PRIu32 ": the tile has %u dimension%s, but %s has %u", index,
                     rank, plural(rank), given->text, to->input.shape.rank);
    ptxrt_tensor_options options = {
        .struct_size = sizeof options, .rank = rank, .swizzle = given->swizzle};
    for (unsigned d = 0; d < rank; d++) {
        uint64_t box = given->tile.sizes[rank - 1 - d];
        options.shape[d] = to->input.shape.sizes[rank - 1 - d];
        options.box[d] = box < UINT32_MAX ? (uint32_t)box : UINT32_MAX;
    }
    work->args[index] = ptxrt_arg_struct(to->tensor_map, sizeof to->tensor_map);
    return ptxrt_tensor_map(to->buffer, &options, to->tensor_map, &work->error) ? job_failed(work)
                                                                                : 0;
}

static int read_as_parameter(job *work, const parameter *param) {
    array_source source = work->asked->arguments[param->index].source;
    ptxrt_type type = parameter_type(param, PTXRT_PARAM_TYPE);
    ptxrt_type element = parameter_type(param, PTXRT_PARAM_ELEMENT);
    if (type == PTXRT_BYTES && element == PTXRT_BYTES)
        type = parameter_type(param, PRT_PARAM_POINTEE_USED_AS);
    /* An element that is said to be an integer may be a `long` of either size, or an 8-bit float.
     */
    source.implied_type = type_is_float(element) ? element : type;
    source.may_be_complex = source.implied_type != type;
    const ptxrt_layout *pointee = ptxrt_layout_element(param->layout);
    if (!pointee)
        pointee = ptxrt_type_layout(source.shape.rank ? type : source.implied_type);
    int status = array_load_implied(&source, pointee, seed_of(work->asked, param->index),
                                    &work->slots[param->index].input);
    return status ? status : claim(work, param->index);
}

static int bind_buffer(job *work, const parameter *param) {
    const argument *given = &work->asked->arguments[param->index];
    slot *to = &work->slots[param->index];
    int status = array_source_awaits_type(&given->source) ? read_as_parameter(work, param) : 0;
    if (!status && !given->tile.rank)
        status = check_numbers(&given->source, &to->input,
                               parameter_type(param, PTXRT_PARAM_ELEMENT), param->context);
    if (!status)
        status = create_buffer(work, given->role, to);
    bool is_const = prt_kernel_param_get(param->kernel, param->index, PTXRT_PARAM_CONST) == 1;
    if (!status && given->role == OUT && is_const)
        note("%s points to const, so the kernel is not meant to write its out: buffer. Check the "
             "arguments' order",
             param->context);
    work->args[param->index] = ptxrt_arg_buffer(to->buffer);
    return !status && given->tile.rank ? make_tensor_map(work, param->index) : status;
}

static int bind_struct(job *work, const parameter *param) {
    argument *given = &work->asked->arguments[param->index];
    array *bytes = &work->slots[param->index].input;
    ptxrt_type type = array_element(bytes);
    if (given->role == RECORD_FILE && bytes->record && bytes->count != 1)
        return fail("%s is one struct, but %s holds %zu records", param->context,
                    given->source.values, bytes->count);
    int status =
        given->role == FIELDS ? struct_fill(&given->fields, given->text, param, bytes, &type) : 0;
    work->args[param->index] = ptxrt_arg_struct(bytes->data, bytes->size);
    work->args[param->index].type = type;
    return status ? status : bind_all_held(work, param->index, param->context);
}

static int bind_argument(job *work, uint32_t index) {
    const argument *given = &work->asked->arguments[index];
    parameter param = parameter_at(work->kernel, index, work->path);
    work->slots[index].label = format_text("arg%" PRIu32, index);
    int status = 0;
    if (given->role == VALUE)
        work->args[index] = given->value;
    else if (given->role == NUMBER)
        status = parameter_take_number(&param, given->text, work->path, &work->args[index]);
    else
        status = argument_is_buffer(given) ? bind_buffer(work, &param) : bind_struct(work, &param);
    parameter_free(&param);
    return status;
}

static int bind_variable(job *work, uint32_t index) {
    setting *given = &work->asked->settings[index - work->asked->argument_count];
    slot *to = &work->slots[index];
    to->label = format_text("%s", given->symbol);
    if (ptxrt_module_get_variable(work->module, given->symbol, &to->buffer, &work->error))
        return job_failed(work);
    if (given->is_result)
        return variable_prepare_result(given, work->module, to->buffer, work->path, &to->result);
    char *context = format_text("%s: %s", work->path, given->symbol);
    int status = variable_prepare_input(given, work->module, to->buffer, work->path, &to->input);
    if (!status)
        status = bind_all_held(work, index, context);
    free(context);
    /* A later --set of other fields starts from what the variable holds. */
    if (!status && to->input.data &&
        ptxrt_buffer_upload(to->buffer, 0, to->input.data, to->input.size, NULL, &work->error))
        return job_failed(work);
    return status;
}

int slots_bind(job *work) {
    const request *asked = work->asked;
    forget_found(&asked->saves);
    forget_found(&asked->expectations);
    int status = 0;
    for (uint32_t i = 0; !status && i < first_held(asked); i++)
        status = i < asked->argument_count ? bind_argument(work, i) : bind_variable(work, i);
    if (!status)
        status = check_found(work, "--save", &asked->saves);
    return status ? status : check_found(work, "--expect", &asked->expectations);
}
