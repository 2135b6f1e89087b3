/* Writes whole NumPy files, since a changed header seldom agrees with its length and its data. */
#include "base/memory.h"
#include "base/text.h"
#include "fuzz.h"

#include <string.h>

/* Each of these returns a size: the elements of a shape, or the bytes of a type. */
static size_t write_shape(prt_text *out, uint64_t *random) {
    size_t count = 1;
    prt_text_printf(out, "(");
    for (size_t rank = random_below(random, 4); rank > 0; rank--) {
        size_t extent = random_below(random, 4);
        prt_text_printf(out, "%zu,", extent);
        count *= extent;
    }
    prt_text_printf(out, ")");
    return count;
}

static size_t write_type(prt_text *out, uint64_t *random, int depth) {
    static const struct {
        const char *code;
        size_t size;
    } plain[] = {{"b1", 1}, {"i2", 2}, {"u4", 4}, {"f2", 2}, {"f8", 8},    {"c8", 8},
                 {"S3", 3}, {"V0", 0}, {"U2", 8}, {"U0", 0}, {"M8[s]", 8}, {"c16", 16}};
    if (depth == 3 || random_below(random, 2)) {
        size_t choice = random_below(random, PRT_COUNT(plain));
        prt_text_printf(out, "'%c%s'", "<<>|"[random_below(random, 4)], plain[choice].code);
        return plain[choice].size;
    }
    size_t total = 0;
    prt_text_printf(out, "[");
    for (size_t fields = random_below(random, 4); fields > 0; fields--) {
        prt_text_printf(out, "('f%zu', ", fields);
        size_t size = write_type(out, random, depth + 1);
        prt_text_printf(out, ", ");
        total += size * (random_below(random, 2) ? write_shape(out, random) : 1);
        prt_text_printf(out, "), ");
    }
    prt_text_printf(out, "]");
    return total;
}

/* Returns the size of the data that the header promises. */
static size_t write_header(prt_text *out, uint64_t *random) {
    prt_text_printf(out, "{'descr': ");
    size_t size = write_type(out, random, 0);
    prt_text_printf(out,
                    ", 'fortran_order': %s, 'shape': ", random_below(random, 2) ? "True" : "False");
    size *= write_shape(out, random);
    prt_text_printf(out, "}    \n");
    return size;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed) {
    enum { START = 10 };
    uint64_t random = seed;
    if (random_below(&random, 2))
        return LLVMFuzzerMutate(data, size, capacity);
    prt_text header = {0};
    size_t payload = write_header(&header, &random);
    require(!header.failed);
    if (START + header.length + payload <= capacity) {
        memcpy(data + START, header.data, header.length);
        uint16_t length = (uint16_t)header.length;
        if (random_below(&random, 2))
            length = (uint16_t)LLVMFuzzerMutate(data + START, length, capacity - START - payload);
        memcpy(data, "\x93NUMPY\1", 8);
        memcpy(data + 8, &length, sizeof length);
        for (size = START + length; payload > 0; payload--)
            data[size++] = (uint8_t)random_below(&random, 256);
    }
    prt_text_free(&header);
    return size;
}
