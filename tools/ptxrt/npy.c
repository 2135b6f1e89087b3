/* NumPy's .npy format, versions 1 to 3. Its header is a Python dictionary literal. */
#include "array.h"
#include "platform.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>

#define MAGIC "\x93NUMPY"
enum { MAGIC_SIZE = NPY_MAGIC_SIZE, MAX_HEADER = 1 << 20, MAX_NESTING = 32, ALIGNMENT = 64 };

static const char *const codes[] = {
    [PTXRT_I8] = "i1",    [PTXRT_U8] = "u1",   [PTXRT_I16] = "i2", [PTXRT_U16] = "u2",
    [PTXRT_I32] = "i4",   [PTXRT_U32] = "u4",  [PTXRT_I64] = "i8", [PTXRT_U64] = "u8",
    [PTXRT_F16] = "f2",   [PTXRT_F32] = "f4",  [PTXRT_F64] = "f8", [PTXRT_C64] = "c8",
    [PTXRT_C128] = "c16", [PTXRT_BOOL] = "b1",
};

typedef struct parser {
    char *at;
    const char *problem; /* set where there is more to say than "damaged" */
    ptxrt_type type;     /* of the last plain field */
    bool big_endian, has_empty_field;
    /* When set, receives for each byte of an item the width of the big-endian number that starts
     * there, or 0; and the text is changed to say little-endian. */
    uint8_t *swaps;
    uint8_t *types; /* when set, receives what npy_field_types gives */
    size_t sought;  /* a byte of the item, whose outermost field's name becomes `name` */
    const char *name;
} parser;

typedef struct header {
    char *descr, *descr_end;
    bool fortran_order, big_endian;
} header;

bool npy_has_magic(const char *data, size_t size) {
    return size >= MAGIC_SIZE && memcmp(data, MAGIC, MAGIC_SIZE) == 0;
}

/* ---- Python literals ------------------------------------------------------------------------- */

static char peek(parser *p) {
    while (isspace((unsigned char)*p->at))
        p->at++;
    return *p->at;
}

static bool accept(parser *p, const char *word) {
    peek(p);
    if (strncmp(p->at, word, strlen(word)) != 0)
        return false;
    p->at += strlen(word);
    return true;
}

/* After an item of a sequence: a comma, or the closing bracket, which is left for the caller. */
static bool end_item(parser *p, char close) { return accept(p, ",") || peek(p) == close; }

/* Gives the string's first character, or NULL. The closing quote ends it. */
static char *parse_string(parser *p) {
    accept(p, "u");
    char quote = peek(p);
    if (quote != '\'' && quote != '"')
        return NULL;
    char *start = ++p->at;
    for (; *p->at != quote; p->at++)
        if (!*p->at || (*p->at == '\\' && !*++p->at))
            return NULL;
    p->at++;
    return start;
}

static bool string_is(const char *string, const char *word) {
    return strncmp(string, word, strlen(word)) == 0 && string[strlen(word)] == string[-1];
}

static bool parse_shape(parser *p, shape *out_shape) {
    out_shape->rank = 0;
    if (!accept(p, "("))
        return false;
    while (!accept(p, ")")) {
        if (out_shape->rank == MAX_RANK) {
            p->problem = "its array has more than 64 dimensions";
            return false;
        }
        if (!isdigit((unsigned char)peek(p)))
            return false;
        out_shape->sizes[out_shape->rank++] = strtoull(p->at, &p->at, 10);
        accept(p, "L"); /* Python 2's long integers */
        if (!end_item(p, ')'))
            return false;
    }
    return true;
}

/* ---- Element types --------------------------------------------------------------------------- */

static bool parse_dtype(parser *p, size_t offset, unsigned depth, size_t *out_size);

/* A string such as '<f4'. */
static bool parse_plain(parser *p, size_t offset, size_t *out_size) {
    char *text = parse_string(p);
    if (!text || !strchr("<>|=", text[0]) || !isalpha((unsigned char)text[1]))
        return false;
    char kind = text[1];
    size_t size = strtoull(text + 2, NULL, 10);
    p->type = PTXRT_BYTES;
    for (ptxrt_type type = 0; type < (ptxrt_type)COUNT_OF(codes); type++)
        if (codes[type] && !strncmp(text + 1, codes[type], strlen(codes[type])) &&
            text[1 + strlen(codes[type])] == text[-1])
            p->type = type;
    if (p->type == PTXRT_BYTES && (!strchr("SUVMm", kind) || size > UINT32_MAX)) {
        p->problem = kind == 'O' ? "it holds Python objects; save an array of numbers instead"
                                 : "its element type does not exist on a GPU; convert it with "
                                   "astype() before saving";
        return false;
    }
    size_t unit = kind == 'c' ? size / 2 : kind == 'U' ? 4 : strchr("SV", kind) ? 1 : size;
    *out_size = kind == 'U' ? 4 * size : size;
    if (strchr("Mm", kind) && size != 8)
        return false;
    p->big_endian |= text[0] == '>';
    if (p->types && p->type == PTXRT_BYTES)
        memset(p->types + offset, FIELD_OPAQUE, *out_size);
    else if (p->types)
        p->types[offset] = (uint8_t)p->type;
    if (p->swaps && text[0] == '>') {
        text[0] = '<';
        for (size_t at = 0; at < *out_size; at += unit)
            p->swaps[offset + at] = (uint8_t)unit;
    }
    return true;
}

static const char *parse_field_name(parser *p) {
    if (!accept(p, "("))
        return parse_string(p);
    const char *name = parse_string(p) && accept(p, ",") ? parse_string(p) : NULL;
    return name && accept(p, ")") ? name : NULL;
}

/* (name, dtype) or (name, dtype, shape). */
static bool parse_field(parser *p, size_t offset, unsigned depth, size_t *out_size) {
    array field = {0};
    const char *name = accept(p, "(") ? parse_field_name(p) : NULL;
    if (!name || !accept(p, ",") || !parse_dtype(p, offset, depth + 1, &field.item_size) ||
        !end_item(p, ')'))
        return false;
    if (peek(p) != ')' && !parse_shape(p, &field.shape))
        return false;
    if (!accept(p, ")") || !array_measure(&field))
        return false;
    p->has_empty_field |= !field.count;
    for (size_t at = field.item_size; p->swaps && at < field.size; at += field.item_size)
        memcpy(p->swaps + offset + at, p->swaps + offset, field.item_size);
    /* NumPy writes padding as a field with no name. */
    if (p->types && string_is(name, ""))
        memset(p->types + offset, FIELD_NONE, field.item_size);
    for (size_t at = field.item_size; p->types && at < field.size; at += field.item_size)
        memcpy(p->types + offset + at, p->types + offset, field.item_size);
    if (!depth && offset <= p->sought)
        p->name = name;
    *out_size = field.size;
    return true;
}

static bool parse_dtype(parser *p, size_t offset, unsigned depth, size_t *out_size) {
    if (!accept(p, "["))
        return parse_plain(p, offset, out_size);
    if (depth == MAX_NESTING) {
        p->problem = "its records are nested more than 32 deep";
        return false;
    }
    for (*out_size = 0; !accept(p, "]");) {
        size_t size;
        if (!parse_field(p, offset + *out_size, depth, &size) || !end_item(p, ']') ||
            __builtin_add_overflow(*out_size, size, out_size))
            return false;
    }
    p->type = PTXRT_BYTES;
    return true;
}

static bool parse_header(parser *p, header *head, array *values) {
    bool has_shape = false, has_order = false;
    if (!accept(p, "{"))
        return false;
    while (!accept(p, "}")) {
        const char *key = parse_string(p);
        bool good = false;
        if (!key || !accept(p, ":") || !peek(p))
            return false;
        if (string_is(key, "descr")) {
            head->descr = p->at;
            good = parse_dtype(p, 0, 0, &values->item_size);
            head->descr_end = p->at;
        } else if (string_is(key, "shape")) {
            good = has_shape = parse_shape(p, &values->shape);
        } else if (string_is(key, "fortran_order")) {
            head->fortran_order = accept(p, "True");
            good = has_order = head->fortran_order || accept(p, "False");
        }
        if (!good || !end_item(p, '}'))
            return false;
    }
    /* Such a field's numbers have no place in an item, and so none in `swaps`. */
    if (p->big_endian && p->has_empty_field) {
        p->problem = "it is big-endian and has a field with no elements";
        return false;
    }
    values->type = p->type;
    head->big_endian = p->big_endian;
    return head->descr && has_shape && has_order && values->item_size && array_measure(values);
}

const char *npy_misfit(const array *values, ptxrt_type wanted) {
    parser p = {.at = values->dtype};
    const char *code = p.at && ptxrt_type_size(wanted) > 1 ? parse_string(&p) : NULL;
    switch (code ? code[1] : 0) {
    case 'S': return "strings";
    case 'U': return wanted == PTXRT_I32 || wanted == PTXRT_U32 ? NULL : "strings";
    case 'M':
    case 'm': return wanted == PTXRT_I64 || wanted == PTXRT_U64 ? NULL : "times";
    default: return NULL;
    }
}

uint8_t *npy_field_types(const array *values) {
    parser p = {.at = values->dtype};
    size_t size;
    /* An empty field's numbers would have no place in the result. */
    if (!values->size || !p.at || peek(&p) != '[' || !parse_dtype(&p, 0, 0, &size) ||
        p.has_empty_field)
        return NULL;
    p = (parser){.at = values->dtype, .types = allocate(values->item_size, 1)};
    parse_dtype(&p, 0, 0, &size);
    return p.types;
}

char *npy_field_name(const array *values, size_t offset) {
    parser p = {.at = values->dtype, .sought = offset};
    size_t size;
    parse_dtype(&p, 0, 0, &size);
    const char quote[] = {p.name[-1], '\0'};
    return format_text("%.*s", (int)strcspn(p.name, quote), p.name);
}

/* ---- Reading --------------------------------------------------------------------------------- */

static void to_little_endian(const header *head, array *values) {
    parser p = {.at = head->descr, .swaps = allocate(values->item_size, 1)};
    size_t size;
    parse_dtype(&p, 0, 0, &size);
    for (char *item = values->data; item < values->data + values->size; item += values->item_size)
        for (size_t at = 0; at < values->item_size; at++)
            for (size_t i = 0, width = p.swaps[at]; i < width / 2; i++) {
                char byte = item[at + i];
                item[at + i] = item[at + width - 1 - i];
                item[at + width - 1 - i] = byte;
            }
    free(p.swaps);
}

static void to_c_order(array *values) {
    const uint64_t *sizes = values->shape.sizes;
    size_t strides[MAX_RANK], index[MAX_RANK] = {0}, from = 0;
    for (unsigned d = 0; d < values->shape.rank; d++)
        strides[d] = d ? strides[d - 1] * sizes[d - 1] : values->item_size;
    char *ordered = allocate(values->size, 1);
    for (size_t to = 0; to < values->size; to += values->item_size) {
        memcpy(ordered + to, values->data + from, values->item_size);
        for (unsigned d = values->shape.rank; d-- > 0; index[d] = 0) {
            from += strides[d];
            if (++index[d] < sizes[d])
                break;
            from -= strides[d] * sizes[d];
        }
    }
    free(values->data);
    values->data = ordered;
}

/* Field names are Latin-1 before version 3; in memory they are UTF-8. */
static char *copy_dtype(const header *head, unsigned version) {
    char *copy = allocate((size_t)(head->descr_end - head->descr) + 1, 2), *end = copy;
    for (const char *c = head->descr; c < head->descr_end; c++) {
        unsigned char byte = (unsigned char)*c;
        if (byte >= 0x80 && version < 3) {
            *end++ = (char)(0xc0 | byte >> 6);
            byte = 0x80 | (byte & 0x3f);
        }
        *end++ = (char)byte;
    }
    return copy;
}

static int read_values(FILE *stream, const char *path, parser *p, unsigned version, array *values) {
    header head = {0};
    if (!parse_header(p, &head, values))
        return fail("%s: %s", path, p->problem ? p->problem : "its NumPy header is damaged");
    size_t size;
    if (read_stream(stream, path, values->size, &values->data, &size))
        return EXIT_FAILURE;
    if (size < values->size)
        return fail("%s is cut short: its header promises %zu bytes of data, but %zu follow", path,
                    values->size, size);
    if (fgetc(stream) != EOF)
        return fail("%s has more data than its header describes: it is damaged, or holds several "
                    "arrays",
                    path);
    if (head.big_endian && size)
        to_little_endian(&head, values);
    if (head.fortran_order)
        to_c_order(values);
    if (values->type == PTXRT_BYTES)
        values->dtype = copy_dtype(&head, version);
    return 0;
}

static int read_magic(FILE *stream, const char *path) {
    char start[MAGIC_SIZE] = {0};
    size_t size = fread(start, 1, sizeof start, stream);
    if (ferror(stream))
        return fail("%s: cannot read it: %s", path, strerror(errno));
    if (memcmp(start, "PK\3\4", 4) == 0)
        return fail(
            "%s is a zip archive such as .npz or .xlsx; save each array with numpy.save, or as CSV",
            path);
    if (!npy_has_magic(start, size))
        return fail("%s is %s. Write it with numpy.save, or give text in a .csv, .tsv or .txt "
                    "file, or raw bytes in a .bin or .raw file",
                    path, size ? "not a NumPy file" : "empty");
    return 0;
}

int npy_read_rest(FILE *stream, const char *path, array *out_array) {
    unsigned char release[2] = {0};
    size_t size = fread(release, 1, sizeof release, stream);
    unsigned version = release[0];
    uint32_t length = 0;
    if (size < sizeof release || fread(&length, version == 1 ? 2 : 4, 1, stream) != 1)
        return fail("%s is cut short inside its header", path);
    if (version < 1 || version > 3)
        return fail("%s is in NumPy format %u; ptxrt reads 1 to 3", path, version);
    if (length > MAX_HEADER)
        return fail("%s has a header of %" PRIu32 " bytes; the limit is %d", path, length,
                    MAX_HEADER);
    char *text = allocate(length + 1, 1);
    parser p = {.at = text};
    int status = fread(text, 1, length, stream) == length
                     ? read_values(stream, path, &p, version, out_array)
                     : fail("%s is cut short inside its header", path);
    free(text);
    return status;
}

int npy_read(const char *path, array *out_array) {
    FILE *stream = platform_open(path, false);
    if (!stream)
        return fail("%s: cannot read it: %s", path, strerror(errno));
    int status = read_magic(stream, path) || npy_read_rest(stream, path, out_array);
    fclose(stream);
    return status;
}

/* ---- Writing --------------------------------------------------------------------------------- */

static char *header_text(const array *values) {
    char sizes[MAX_RANK * 22 + 1] = "";
    size_t length = 0;
    for (unsigned i = 0; i < values->shape.rank; i++)
        length += (size_t)snprintf(sizes + length, sizeof sizes - length, "%s%" PRIu64,
                                   i ? ", " : "", values->shape.sizes[i]);
    char plain[16];
    if (codes[values->type])
        snprintf(plain, sizeof plain, "'%c%s'", values->item_size == 1 ? '|' : '<',
                 codes[values->type]);
    else
        snprintf(plain, sizeof plain, "%s", values->type == PTXRT_BF16 ? "'|V2'" : "'|u1'");
    return format_text("{'descr': %s, 'fortran_order': False, 'shape': (%s%s), }",
                       values->dtype ? values->dtype : plain, sizes,
                       values->shape.rank == 1 ? "," : "");
}

void npy_write(const array *values, FILE *stream) {
    char *text = header_text(values);
    size_t length = strlen(text);
    int version = length > UINT16_MAX - ALIGNMENT ? 2 : 1;
    for (const char *c = text; *c; c++)
        if (*c & 0x80)
            version = 3;
    size_t length_size = version == 1 ? 2 : 4, prefix = MAGIC_SIZE + 2 + length_size;
    uint32_t padded = (uint32_t)((prefix + length + ALIGNMENT) / ALIGNMENT * ALIGNMENT - prefix);
    fprintf(stream, "%s%c%c", MAGIC, version, 0);
    fwrite(&padded, length_size, 1, stream);
    fprintf(stream, "%-*s\n", (int)padded - 1, text);
    fwrite(values->data, 1, values->size, stream);
    free(text);
}
