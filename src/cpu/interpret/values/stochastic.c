/* cvt.rs, which rounds by random bits that the kernel supplies. */
#include "cpu/interpret/values/soft_float.h"

typedef struct conversion {
    prt_form form; /* of one element */
    unsigned count;
    prt_cpu_row sources[4]; /* from the highest part of the result */
} conversion;

static uint16_t reversed(uint16_t bits) {
    unsigned result = 0;
    for (unsigned i = 0; i < 16; i++)
        result = result << 1 | (bits >> i & 1);
    return (uint16_t)result;
}

/* Four sources share the bits in pairs. PTX does not say how: here the first of a pair reads them
 * backwards, so that the two seldom round alike. */
static uint16_t random_for(const conversion *how, uint32_t bits, unsigned source) {
    if (how->count == 2)
        return (uint16_t)(bits >> (source ? 0 : 16) << (how->form.type == PRT_F16 ? 3 : 0));
    if (how->form.type == PRT_E2M1)
        bits = (bits & 0xff0000ff) | (bits & 0xff00) << 8 | (bits >> 8 & 0xff00);
    uint16_t pair = (uint16_t)(bits >> (source < 2 ? 16 : 0));
    return source % 2 ? pair : reversed(pair);
}

/* a: the random bits. */
PRT_CPU_HANDLER(convert_randomly) {
    const conversion *how = op->with.pointer;
    PRT_EACH_OF(lane, warp->mask) {
        uint32_t result = 0;
        for (unsigned i = 0; i < how->count; i++) {
            const uint32_t *row = prt_cpu_at(warp, how->sources[i]);
            prt_real value =
                prt_real_round_randomly(prt_real_from_float(PRT_F32, row[lane]), how->form.type,
                                        random_for(how, ((const uint32_t *)a)[lane], i));
            result = result << prt_cpu_width(how->form.type) | prt_float_result(&how->form, value);
        }
        ((uint32_t *)d)[lane] = result;
    }
}

void prt_cpu_decode_stochastic(prt_cpu_decoder *decoder) {
    prt_type_set pairs = PRT_SET(F16X2) | PRT_SET(BF16X2);
    prt_type_set fours =
        PRT_SET(E4M3X4) | PRT_SET(E5M2X4) | PRT_SET(E2M1X4) | PRT_SET(E2M3X4) | PRT_SET(E3M2X4);
    prt_ptx_type type = prt_cpu_take_type_of(decoder, pairs | fours);
    prt_cpu_take_type_of(decoder, PRT_SET(F32));
    bool is_pair = prt_cpu_among(type, pairs);
    conversion how = {.form.type = prt_cpu_element(type), .count = is_pair ? 2 : 4};
    how.form.relu = prt_cpu_take(decoder, "relu");
    how.form.finite = prt_cpu_take(decoder, "satfinite");

    const prt_ptx_operand *first = prt_cpu_operand_at(decoder, 1);
    for (unsigned i = 0; i < how.count; i++)
        how.sources[i] = is_pair
                             ? prt_cpu_in(decoder, 1 + i, PRT_F32)
                             : prt_cpu_source(decoder, prt_cpu_item(decoder, first, i), PRT_F32);
    prt_cpu_row random = prt_cpu_in(decoder, is_pair ? 3 : 2, PRT_B32);
    prt_cpu_row to = prt_cpu_out(decoder, 0, type);
    const void *kept = prt_cpu_keep(decoder, &how, sizeof how);
    prt_cpu_emit(decoder, &convert_randomly, type, to, random, 0, 0)->with.pointer = kept;
}
