/* Arrays on the host: from the command line, from and to files, printed and compared. */
#ifndef ARRAY_H
#define ARRAY_H

#include "number.h"

enum { MAX_RANK = 64, NPY_MAGIC_SIZE = 6 };

#define ANY_COUNT SIZE_MAX

typedef struct shape {
    unsigned rank;
    uint64_t sizes[MAX_RANK];
} shape;

/* Always little-endian and in C order. */
typedef struct array {
    ptxrt_type type; /* PTXRT_BYTES for records and strings */
    char *dtype;     /* for those, NumPy's description as Python text */
    shape shape;
    size_t count, item_size, size;
    char *data;
} array;

typedef enum array_origin {
    ZEROS,
    NUMPY_FILE,
    RAW_FILE,
    TEXT_FILE,
    RANDOM,
    IOTA,
    LIST
} array_origin;

/* "[:TYPE[:SHAPE]][=VALUES]", parsed but not yet read. */
typedef struct array_source {
    const char *text; /* the whole word, for messages */
    const char *values;
    array_origin origin;
    ptxrt_type type; /* PTXRT_BYTES if not given */
    shape shape;     /* of rank 0 if not given */
    /* What a NumPy file tells itself, and other sources are told by their place. */
    ptxrt_type implied_type;
    bool may_be_complex; /* the implied type is that of a vector's or a complex number's parts */
    size_t implied_size; /* in bytes; 0 if any will do */
    const array *like;   /* what it will be compared with, if anything */
} array_source;

/* ---- array.c --------------------------------------------------------------------------------- */

/* Parses "64x64", up to the end of the text or a ':' or '='. Gives that place, or NULL. */
const char *shape_parse(const char *text, shape *out_shape);
/* The text is to be freed. */
char *shape_text(const shape *of);
/* Sets `count` and `size` from the shape and `item_size`, unless they overflow. */
bool array_measure(array *values);

/* Whether the name's suffix is that of a format for arrays. */
bool names_data_file(const char *path);
/* `rest` is the part of `text` that follows the role or the symbol. */
int array_source_parse(const char *text, const char *rest, array_source *out_source);
/* A file to compare with an array. */
array_source array_source_like(const char *path, const array *like);
bool array_source_is_file(const array_source *source);
/* Whether it cannot be read before its `implied_type` is known. */
bool array_source_awaits_type(const array_source *source);

/* An array of ZEROS gets no data. Free the array even after a failure. */
int array_load(const array_source *source, uint64_t seed, array *out_array);
void array_free(array *values);
/* Fails if the format that the name stands for cannot hold the array. */
int array_check_format(const array *values, const char *path);
/* Writes raw bytes or text if the name's suffix says so, else a NumPy file. */
void array_write(const array *values, output *file);
/* Prints " 1 2 3" and a newline. */
void array_print(const array *values);

/* ---- npy.c ----------------------------------------------------------------------------------- */

bool npy_has_magic(const char *data, size_t size);
int npy_read(const char *path, array *out_array);
/* The same for a stream whose magic has been read. */
int npy_read_rest(FILE *stream, const char *path, array *out_array);
void npy_write(const array *values, FILE *stream);

/* "strings" or "times", if the array holds those and they cannot pass for this type; else NULL. */
const char *npy_misfit(const array *values, ptxrt_type wanted);

enum { FIELD_NONE = PTXRT_BYTES, FIELD_OPAQUE = UINT8_MAX };

/* For each byte of a record, the type of the number that starts there, FIELD_OPAQUE in a string or
 * a time, else FIELD_NONE. To be freed; NULL unless the array holds records. */
uint8_t *npy_field_types(const array *values);
/* The name of the outermost field that holds this byte of a record, to be freed. */
char *npy_field_name(const array *values, size_t offset);

/* ---- table/: numbers as text ----------------------------------------------------------------- */

/* Fills an array whose type is set. `wanted` is how many values there should be, or ANY_COUNT; it
 * settles some doubts, but the caller checks it. The text ends in a NUL, and may be replaced.
 * With `may_be_complex`, complex numbers in the first row turn f32 into c64, and f64 into c128. */
int table_parse(const char *path, char **text, size_t size, size_t wanted, bool may_be_complex,
                array *values);
/* A row holds the last dimension. A flat array is a column. */
void table_write(const array *values, char separator, FILE *stream);

/* ---- compare.c ------------------------------------------------------------------------------- */

typedef struct tolerance {
    double relative, absolute;
} tolerance;

bool array_matches(const array *got, const array *expected, tolerance within);
/* Fails, showing the first differences, unless argument `index` matches the file's array. */
int array_compare(const array *got, const array *expected, tolerance within, uint32_t index,
                  const char *path);

#endif
