#include "array.h"
#include "platform.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>

enum { PRINTED_WHOLE = 64, PRINTED_AT_EACH_END = 8, RANDOM_INTEGERS = 100 };
enum { RAW_EXCESS_READ = 1 << 24, MAX_PIPED_MIB = 256 };

const char *shape_parse(const char *text, shape *out_shape) {
    for (out_shape->rank = 0; out_shape->rank < MAX_RANK && isdigit((unsigned char)*text); text++) {
        char *end;
        errno = 0;
        out_shape->sizes[out_shape->rank++] = strtoull(text, &end, 10);
        text = end;
        if (errno == ERANGE)
            return NULL;
        if (*text != 'x')
            return strchr(":=", *text) ? text : NULL;
    }
    return NULL;
}

char *shape_text(const shape *of) {
    char text[MAX_RANK * 21 + 1] = "1";
    size_t length = 0;
    for (unsigned i = 0; i < of->rank; i++)
        length += (size_t)snprintf(text + length, sizeof text - length, "%s%" PRIu64, i ? "x" : "",
                                   of->sizes[i]);
    return format_text("%s", text);
}

bool array_measure(array *values) {
    values->count = 1;
    for (unsigned i = 0; i < values->shape.rank; i++)
        if (__builtin_mul_overflow(values->count, values->shape.sizes[i], &values->count))
            return false;
    return !__builtin_mul_overflow(values->count, values->item_size, &values->size) &&
           values->size <= PTRDIFF_MAX;
}

void array_free(array *values) {
    free(values->dtype);
    free(values->data);
    *values = (array){0};
}

/* ---- Where the values come from -------------------------------------------------------------- */

static bool is_raw(const char *path) {
    return has_suffix(path, ".bin") || has_suffix(path, ".raw");
}

/* What separates numbers in a text file of this name; 0 if it is not one. */
static char separator_for(const char *path) {
    return has_suffix(path, ".csv")   ? ','
           : has_suffix(path, ".tsv") ? '\t'
           : has_suffix(path, ".txt") ? ' '
                                      : '\0';
}

static array_origin format_of(const char *path) {
    return is_raw(path) ? RAW_FILE : separator_for(path) ? TEXT_FILE : NUMPY_FILE;
}

bool names_data_file(const char *path) {
    return format_of(path) != NUMPY_FILE || has_suffix(path, ".npy") || has_suffix(path, ".npz");
}

static array_origin origin_of(const char *values, ptxrt_type type) {
    if (!values)
        return ZEROS;
    if (type == PTXRT_BYTES || names_data_file(values))
        return format_of(values);
    return !strcmp(values, "random") ? RANDOM : !strcmp(values, "iota") ? IOTA : LIST;
}

array_source array_source_like(const char *path, const array *like) {
    bool is_bytes = like->type == PTXRT_BYTES && !like->dtype;
    return (array_source){.text = path,
                          .values = path,
                          .origin = format_of(path),
                          .type = is_raw(path) ? like->type : PTXRT_BYTES,
                          .implied_type = is_bytes ? PTXRT_U8 : like->type,
                          .implied_size = like->size,
                          .like = like};
}

bool array_source_is_file(const array_source *source) {
    return source->origin == NUMPY_FILE || source->origin == RAW_FILE ||
           source->origin == TEXT_FILE;
}

bool array_source_awaits_type(const array_source *source) {
    return source->type == PTXRT_BYTES && (source->origin == TEXT_FILE || source->origin == LIST);
}

int array_source_parse(const char *text, const char *rest, array_source *out_source) {
    array_source source = {.text = text};
    if (*rest == ':') {
        size_t length = strcspn(++rest, ":=");
        source.type = type_named(rest, length);
        if (source.type == PTXRT_BYTES)
            return usage("%s: '%.*s' is not a type; the types are i8 u8 i16 u16 i32 u32 i64 u64 "
                         "f16 bf16 f32 f64 c64 c128 bool",
                         text, (int)length, rest);
        rest += length;
    }
    if (*rest == ':') {
        rest = shape_parse(rest + 1, &source.shape);
        if (!rest || *rest == ':')
            return usage(
                "%s: a shape is whole numbers joined by x, as in 64x64, with at most %d dimensions",
                text, MAX_RANK);
    }
    source.values = *rest ? rest + 1 : NULL;
    if (source.values && !*source.values)
        return usage("%s: nothing follows the '='", text);
    source.origin = origin_of(source.values, source.type);
    if (!array_source_is_file(&source) && source.origin != LIST && !source.shape.rank)
        return usage("%s needs a type and a shape, as in out:f32:64x64 or in:f32:64=random", text);
    *out_source = source;
    return 0;
}

/* Gives the array the source's type and shape; `count` stands in for a shape that it lacks. */
static int lay_out(const array_source *source, size_t count, array *values) {
    values->type = source->type;
    values->item_size = source->type == PTXRT_BYTES ? 1 : ptxrt_type_size(source->type);
    values->shape = source->shape.rank ? source->shape : (shape){1, {count}};
    return array_measure(values) ? 0 : usage("%s is too large", source->text);
}

static int allocate_values(const array_source *source, array *values) {
    values->data = malloc(values->size + 1);
    return values->data ? 0 : fail("%s: no memory for %zu bytes", source->text, values->size);
}

/* SplitMix64: the same sequence on every platform. */
static uint64_t next_random(uint64_t *state) {
    uint64_t z = *state += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
}

static void fill_random(array *values, uint64_t seed) {
    /* No more bits than the type holds, so that nothing rounds up to 1. */
    static const int precision[] = {
        [PTXRT_F16] = 11, [PTXRT_BF16] = 8, [PTXRT_F32] = 24, [PTXRT_F64] = 53};
    ptxrt_type part = type_part(values->type);
    int bits = type_is_float(part) ? precision[part] : 0;
    double scale = ldexp(1, -bits);
    uint64_t state = next_random(&seed);
    for (size_t at = 0, step = ptxrt_type_size(part); at < values->size; at += step) {
        uint64_t word = next_random(&state);
        word = bits ? word >> (64 - bits) : word % RANDOM_INTEGERS;
        store_element(part, (double)word * scale, values->data + at);
    }
}

static int generate(const array_source *source, uint64_t seed, array *values) {
    int status = lay_out(source, 0, values);
    if (status || source->origin == ZEROS)
        return status;
    if (allocate_values(source, values))
        return EXIT_FAILURE;
    if (source->origin == RANDOM)
        fill_random(values, seed);
    else
        for (size_t i = 0; i < values->count; i++)
            store_element(values->type, (double)i, values->data + i * values->item_size);
    return 0;
}

static int parse_item(const array_source *source, const char *item, size_t length, char *element) {
    for (; length && isspace((unsigned char)*item); length--)
        item++;
    while (length && isspace((unsigned char)item[length - 1]))
        length--;
    char *word = format_text("%.*s", (int)length, item);
    const char *type = ptxrt_type_name(source->type);
    parse_result result = parse_element(source->type, word, element);
    if (result == DOES_NOT_FIT)
        usage("%.100s: %s does not fit in %s", source->text, word, type);
    else if (result == NOT_A_NUMBER)
        usage("%.100s: '%s' is not a value of type %s. Give values with commas between them, "
              "random, iota, or a .npy, .csv, .tsv, .txt, .bin or .raw file",
              source->text, word, type);
    free(word);
    return result == PARSED ? 0 : EXIT_USAGE;
}

static int load_list(const array_source *source, array *values) {
    size_t count = 1;
    for (const char *c = source->values; *c; c++)
        count += *c == ',';
    int status = lay_out(source, count, values);
    if (!status && count != 1 && count != values->count)
        status = usage("%.100s: the shape needs %zu value%s, but the list has %zu", source->text,
                       values->count, plural(values->count), count);
    if (!status)
        status = allocate_values(source, values);
    const char *item = source->values;
    char element[16];
    for (size_t i = 0; !status && i < values->count; i++) {
        if (i < count) {
            size_t length = strcspn(item, ",");
            status = parse_item(source, item, length, element);
            item += length + 1;
        }
        memcpy(values->data + i * values->item_size, element, values->item_size);
    }
    return status;
}

static int take_shape(const array_source *source, array *values) {
    if (!source->shape.rank)
        return 0;
    size_t count = values->count;
    values->shape = source->shape;
    if (!array_measure(values) || values->count != count)
        return fail("%s holds %zu value%s, which is not the shape in %s", source->values, count,
                    plural(count), source->text);
    return 0;
}

static int check_numpy(const array_source *source, array *values) {
    const char *path = source->values;
    /* NumPy has no bf16 of its own, and saves other libraries' as two opaque bytes. */
    if (source->type == PTXRT_BF16 && values->type == PTXRT_BYTES && values->item_size == 2)
        values->type = PTXRT_BF16;
    if (source->type != PTXRT_BYTES && source->type != values->type)
        return fail("%s holds %s, not %s; ptxrt does not convert, so use astype() before saving",
                    path, ptxrt_type_name(values->type), ptxrt_type_name(source->type));
    return take_shape(source, values);
}

/* Text has two dimensions at most, so its rows may stand for several of the array's. */
static bool has_rows_of(const array *values, const array *like) {
    uint64_t columns = 1;
    for (unsigned d = like->shape.rank; d > 0 && columns < values->shape.sizes[1]; d--)
        columns *= like->shape.sizes[d - 1];
    return values->count == like->count && columns == values->shape.sizes[1];
}

static int parse_text(const array_source *source, char **text, size_t size, array *values) {
    const char *path = source->values;
    const shape *stated = &source->shape, *found = &values->shape;
    values->type = source->type == PTXRT_BYTES ? source->implied_type : source->type;
    if (values->type == PTXRT_BYTES && source->like)
        return fail("%s: text cannot hold records or strings; compare with a .npy file", path);
    if (values->type == PTXRT_BYTES)
        return fail("%s: neither the text nor the code tells the values' type; give it, as in "
                    "%.*s:%s%s",
                    path, (int)strcspn(source->text, "="), source->text,
                    type_example(source->implied_size, 0), strchr(source->text, '='));
    array wanted = {.shape = *stated, .item_size = ptxrt_type_size(values->type)};
    if (!stated->rank)
        wanted.count = source->implied_size || source->like
                           ? source->implied_size / wanted.item_size
                           : ANY_COUNT;
    else if (!array_measure(&wanted))
        return usage("%s is too large", source->text);
    if (table_parse(path, text, size, wanted.count,
                    source->may_be_complex && source->type == PTXRT_BYTES, values))
        return EXIT_FAILURE;
    if (source->like && found->rank == 2 && has_rows_of(values, source->like))
        values->shape = source->like->shape;
    bool is_transposed = stated->rank == 2 && found->rank == 2 &&
                         stated->sizes[0] != stated->sizes[1] &&
                         stated->sizes[0] == found->sizes[1] && stated->sizes[1] == found->sizes[0];
    if (is_transposed)
        return fail("%s has %" PRIu64 " rows of %" PRIu64 ", the transpose of the shape in %s; "
                    "a shape is ROWSxCOLUMNS, and values are read row by row",
                    path, found->sizes[0], found->sizes[1], source->text);
    return take_shape(source, values);
}

static int read_text(const array_source *source, FILE *stream, array *values) {
    const char *path = source->values;
    char start[NPY_MAGIC_SIZE], *text;
    size_t started = fread(start, 1, sizeof start, stream), size;
    /* Release 1.0 saved NumPy files under these names. */
    if (npy_has_magic(start, started))
        return npy_read_rest(stream, path, values) || check_numpy(source, values);
    size_t limit = platform_stamp(path) ? SIZE_MAX : ((size_t)MAX_PIPED_MIB << 20) + 1 - started;
    if (read_stream(stream, path, limit, &text, &size))
        return EXIT_FAILURE;
    text = reallocate(text, started + size + 1, 1);
    memmove(text + started, text, size + 1);
    memcpy(text, start, started);
    int status =
        size < limit
            ? parse_text(source, &text, started + size, values)
            : fail("%s is a pipe or a device that gives more than the limit of %d MiB; use a file",
                   path, MAX_PIPED_MIB);
    free(text);
    return status;
}

static int load_text(const array_source *source, array *values) {
    FILE *stream = platform_open(source->values, false);
    if (!stream)
        return fail("%s: cannot read it: %s", source->values, strerror(errno));
    int status = read_text(source, stream, values);
    fclose(stream);
    return status;
}

static int load_raw(const array_source *source, array *values) {
    const char *path = source->values;
    size_t item_size = source->type == PTXRT_BYTES ? 1 : ptxrt_type_size(source->type), size;
    int status = lay_out(source, 0, values);
    /* A pipe or a device may never end, and a file that is too large for a shape need not be read.
     */
    size_t limit = source->shape.rank     ? values->size + RAW_EXCESS_READ
                   : platform_stamp(path) ? SIZE_MAX
                                          : ((size_t)MAX_PIPED_MIB << 20) + 1;
    if (status || read_file(path, limit, &values->data, &size))
        return status ? status : EXIT_FAILURE;
    if (size == limit && !source->shape.rank)
        return fail("%s is a pipe or a device that gives more than the limit of %d MiB; give a "
                    "shape, or use a file",
                    path, MAX_PIPED_MIB);
    if (npy_has_magic(values->data, size))
        return fail("%s is a NumPy file, not raw bytes; give it a name that ends in .npy", path);
    status = lay_out(source, size / item_size, values);
    if (status || values->size == size)
        return status;
    if (source->shape.rank)
        return fail("%s has %s%zu bytes, but %s needs %zu", path, size == limit ? "at least " : "",
                    size, source->text, values->size);
    return fail("%s has %zu bytes, which is not a whole number of %s values", path, size,
                ptxrt_type_name(source->type));
}

int array_load(const array_source *source, uint64_t seed, array *out_array) {
    *out_array = (array){0};
    switch (source->origin) {
    case NUMPY_FILE: return npy_read(source->values, out_array) || check_numpy(source, out_array);
    case TEXT_FILE: return load_text(source, out_array);
    case RAW_FILE: return load_raw(source, out_array);
    case LIST: return load_list(source, out_array);
    default: return generate(source, seed, out_array);
    }
}

/* ---- Where they go --------------------------------------------------------------------------- */

int array_check_format(const array *values, const char *path) {
    if (values->dtype && separator_for(path))
        return fail("%s: text cannot hold records or strings; save them in a .npy file", path);
    return 0;
}

void array_write(const array *values, output *file) {
    if (is_raw(file->path))
        fwrite(values->data, 1, values->size, file->stream);
    else if (separator_for(file->path))
        table_write(values, separator_for(file->path), file->stream);
    else
        npy_write(values, file->stream);
}

void array_print(const array *values) {
    bool bytes = values->type == PTXRT_BYTES;
    size_t count = bytes ? values->size : values->count;
    for (size_t i = 0; i < count; i++) {
        if (count > PRINTED_WHOLE && i == PRINTED_AT_EACH_END) {
            fputs(" ...", stdout);
            i = count - PRINTED_AT_EACH_END;
        }
        char text[NUMBER_TEXT_SIZE];
        if (bytes)
            snprintf(text, sizeof text, "%02x", (unsigned char)values->data[i]);
        else
            format_element(values->type, values->data + i * values->item_size, text);
        printf(" %s", text);
    }
    if (count > PRINTED_WHOLE)
        printf(" (%zu %s)", count, bytes ? "bytes" : "values");
    putchar('\n');
}
