#include "ptx/types.h"

#include "base/memory.h"

const prt_ptx_type_info prt_ptx_types[PRT_PTX_TYPE_COUNT] = {
    [PRT_NO_TYPE] = {"", 0, 0, false},
    [PRT_PRED] = {"pred", 1, 'p', true},
    [PRT_B8] = {"b8", 8, 'b', true},
    [PRT_B16] = {"b16", 16, 'b', true},
    [PRT_B32] = {"b32", 32, 'b', true},
    [PRT_B64] = {"b64", 64, 'b', true},
    [PRT_U8] = {"u8", 8, 'u', true},
    [PRT_U16] = {"u16", 16, 'u', true},
    [PRT_U32] = {"u32", 32, 'u', true},
    [PRT_U64] = {"u64", 64, 'u', true},
    [PRT_S8] = {"s8", 8, 's', true},
    [PRT_S16] = {"s16", 16, 's', true},
    [PRT_S32] = {"s32", 32, 's', true},
    [PRT_S64] = {"s64", 64, 's', true},
    [PRT_F16] = {"f16", 16, 'f', true},
    [PRT_F16X2] = {"f16x2", 32, 'f', true},
    [PRT_BF16] = {"bf16", 16, 'f', true},
    [PRT_BF16X2] = {"bf16x2", 32, 'f', true},
    [PRT_TF32] = {"tf32", 32, 'f', false},
    [PRT_F32] = {"f32", 32, 'f', true},
    [PRT_F64] = {"f64", 64, 'f', true},
    [PRT_E4M3] = {"e4m3", 8, 'f', false},
    [PRT_E5M2] = {"e5m2", 8, 'f', false},
    [PRT_E2M1] = {"e2m1", 4, 'f', false},
    [PRT_E2M3] = {"e2m3", 8, 'f', false},
    [PRT_E3M2] = {"e3m2", 8, 'f', false},
    [PRT_UE4M3] = {"ue4m3", 8, 'f', false},
    [PRT_UE8M0] = {"ue8m0", 8, 'f', false},
    [PRT_E4M3X2] = {"e4m3x2", 16, 'f', false},
    [PRT_E5M2X2] = {"e5m2x2", 16, 'f', false},
    [PRT_E2M1X2] = {"e2m1x2", 8, 'f', false},
    [PRT_E2M3X2] = {"e2m3x2", 16, 'f', false},
    [PRT_E3M2X2] = {"e3m2x2", 16, 'f', false},
    [PRT_UE8M0X2] = {"ue8m0x2", 16, 'f', false},
    [PRT_E4M3X4] = {"e4m3x4", 32, 'f', false},
    [PRT_E5M2X4] = {"e5m2x4", 32, 'f', false},
    [PRT_E2M1X4] = {"e2m1x4", 16, 'f', false},
    [PRT_E2M3X4] = {"e2m3x4", 32, 'f', false},
    [PRT_E3M2X4] = {"e3m2x4", 32, 'f', false},
    [PRT_F32X2] = {"f32x2", 64, 'f', false},
    [PRT_U16X2] = {"u16x2", 32, 'u', false},
    [PRT_S16X2] = {"s16x2", 32, 's', false},
    [PRT_B1] = {"b1", 1, 'b', false},
    [PRT_U2] = {"u2", 2, 'u', false},
    [PRT_S2] = {"s2", 2, 's', false},
    [PRT_U4] = {"u4", 4, 'u', false},
    [PRT_S4] = {"s4", 4, 's', false},
    [PRT_B128] = {"b128", 128, 'b', true},
    [PRT_TEXREF] = {"texref", 64, 'o', true},
    [PRT_SURFREF] = {"surfref", 64, 'o', true},
    [PRT_SAMPLERREF] = {"samplerref", 64, 'o', true},
};

static const struct {
    const char *name;
    prt_ptx_space space;
} spaces[] = {
    {"reg", PRT_PTX_REG},
    {"param", PRT_PTX_PARAM},
    {"global", PRT_PTX_GLOBAL},
    {"shared", PRT_PTX_SHARED},
    {"local", PRT_PTX_LOCAL},
    {"const", PRT_PTX_CONST},
    {"tex", PRT_PTX_TEX},
    {"shared::cta", PRT_PTX_SHARED},
    {"shared::cluster", PRT_PTX_CLUSTER},
    {"param::entry", PRT_PTX_PARAM},
    {"param::func", PRT_PTX_PARAM},
};

static bool is_dot_and(const prt_token *token, const char *name) {
    return token->kind == PRT_TOKEN_DOTTED && token->text[1] == name[0] &&
           strncmp(name, token->text + 1, token->length - 1) == 0 && !name[token->length - 1];
}

prt_ptx_type prt_ptx_type_of(const prt_token *token) {
    for (int type = PRT_PRED; type < PRT_PTX_TYPE_COUNT; type++)
        if (is_dot_and(token, prt_ptx_types[type].name))
            return (prt_ptx_type)type;
    return PRT_NO_TYPE;
}

prt_ptx_space prt_ptx_space_of(const prt_token *token) {
    for (size_t i = 0; i < PRT_COUNT(spaces); i++)
        if (is_dot_and(token, spaces[i].name))
            return spaces[i].space;
    return PRT_PTX_GENERIC;
}
