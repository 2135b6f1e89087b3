/* Finding kernels and variables by name. */
#include "reading.h"

#include "image/names.h"

/* size_t means what it does on the platform, and the symbols here were mangled on Linux. */
#ifdef _WIN32
#define UNSIGNED_LONG "unsigned long"
#else
#define UNSIGNED_LONG "size_t"
#endif

static const char *const symbols[] = {
    "_Z2waPiS_i",
    "_ZN2ns5scaleIfEEvPT_S1_",
    "_ZN2ns5scaleIiEEvPT_S1_",
    "_Z1fPi",
    "_Z1fPKi",
    "_Z1fv",
    "_Z4tileILj4E4PairIfS0_IijEEEvPKT0_m",
    "_ZN1a4stepEv",
    "_ZN1b4stepEv",
    "_ZN5outer5inner6reduceEPf",
    "_ZN39_GLOBAL__N__0a1b2c3d_7_main_cu_4e5f6a7b6hiddenEv",
    "_ZN7kernels6vecadd17h0123456789abcdefE",
    "_ZN8__main__4normB2v1B6cw51cXE5ArrayIfLi1E1C7mutable7alignedE",
    "reduce_rows",
    "_RNvNtCs2OpA4fNwd7R_4demo7kernels5saxpy",
    "_Z4gridPA4_KfPVmax",
    "_Z4modeILin3ELb1ELc97EL4Side1EEvv",
    "_Z3anyILi1EEvv",
    "_Z3anyILc1EEvv",
    "_Z5wholeIiENSt9enable_ifIXsr3std11is_integralIT_EE5valueEvE4typeEPS1_",
};

static ptxrt_code *code;

static int open_module(void **state) {
    prt_text text = {0};
    prt_text_printf(&text, PTX_HEADER ".const .f32 _ZN2ns4coefE[4];\n.global .u32 counter;\n"
                                      ".global .u32 _ZN30_INTERNAL_4f99c6a1_4_k_cu_main4seenE;\n"
                                      ".global .b8 $str[2] = {104};\n.global .u64 _Z1fv$8;\n");
    for (size_t i = 0; i < PRT_COUNT(symbols); i++)
        prt_text_printf(&text, ".entry %s() { ret; }\n", symbols[i]);
    code = open_text(text.data);
    prt_text_free(&text);
    return 0;
}

static int release_module(void **state) {
    ptxrt_release(code);
    return 0;
}

static ptxrt_status find(const char *name) {
    const prt_contents *contents = contents_of(code, 0);
    size_t at;
    return prt_find_kernel(contents->kernels, contents->kernel_count, name, "input", &at,
                           &test_error);
}

static void source_names_resolve_however_they_are_spelt(void **state) {
    const struct {
        const char *name;
        size_t symbol;
    } cases[] = {
        {"wa", 0},
        {" ::wa ( int *, int*,int ) ", 0},
        {"__global__ void wa(int *__restrict__, int *const, const int)", 0},
        {"ns :: scale < float >", 1},
        {"scale<int>", 2},
        {"ns::scale(int*, int)", 2},
        {"f(int*)", 3},
        {"f(const int *)", 4},
        {"f(int32_t const*)", 4},
        {"f()", 5},
        {"f(void)", 5},
        {"tile", 6},
        {"tile<4, Pair<float, Pair<int, unsigned>>>", 6},
        {"tile(const Pair<float,Pair<int,unsigned int> >*, unsigned long int)", 6},
        {"b::step", 8},
        {"inner::reduce", 9},
        {"reduce", 9},
        {"hidden", 10},
        {"kernels::vecadd", 11},
        {"norm", 12},
        {"__global__ void wa(int *__restrict__ a, signed b[], const int n);", 0},
        {"f(const int values[16])", 4},
        {"tile<0x4, Pair<float, Pair<int, int unsigned>>>(const Pair<float, Pair<int, unsigned>> "
         "*p, " UNSIGNED_LONG " n)",
         6},
        {"outer::reduce", 9},
        {"saxpy", 14},
        {"demo::kernels::saxpy", 14},
        {"grid(const float a[][4], volatile long unsigned int *, signed char, signed long long)",
         15},
        {"mode<-3, true, 'a', 1>", 16},
        {"mode<(int)-3, (bool)1, (char)97, (Side)1>", 16},
        {"whole", 19},
        {"whole<int>(int *p)", 19},
    };
    for (size_t i = 0; i < PRT_COUNT(cases); i++)
        assert_string_equal(kernel_named(contents_of(code, 0), cases[i].name)->symbol,
                            symbols[cases[i].symbol]);
}

static void every_kernel_is_found_by_what_is_listed(void **state) {
    const prt_contents *contents = contents_of(code, 0);
    assert_int_equal(contents->kernel_count, PRT_COUNT(symbols));
    for (uint32_t i = 0; i < contents->kernel_count; i++) {
        assert_ptr_equal(kernel_named(contents, contents->kernels[i]->symbol),
                         contents->kernels[i]);
        assert_ptr_equal(kernel_named(contents, contents->kernels[i]->declaration),
                         contents->kernels[i]);
    }
}

static void ambiguous_names_list_the_candidates(void **state) {
    assert_fails(find("f"), PTXRT_ERROR_AMBIGUOUS, "input", "f(int*)", "f(int const*)", "_Z1fv");
    assert_fails(find("ns::scale"), PTXRT_ERROR_AMBIGUOUS, "scale<float>", "scale<int>");
    assert_fails(find("step"), PTXRT_ERROR_AMBIGUOUS, "a::step", "b::step");
}

static void misspelt_names_suggest_the_nearest(void **state) {
    assert_fails(find("aw"), PTXRT_ERROR_NOT_FOUND, "'aw'", "Did you mean:\n  wa(int*, int*, int)");
    assert_fails(find("Reduce_Row"), PTXRT_ERROR_NOT_FOUND, "Did you mean:\n  reduce_rows");
    assert_fails(find("ns::scale<double>"), PTXRT_ERROR_NOT_FOUND, "mean:\n  ns::scale<float>");
    assert_fails(find("_Z2waPfS_i"), PTXRT_ERROR_NOT_FOUND, "Did you mean:\n  wa(");
    assert_fails(find("ner::reduce"), PTXRT_ERROR_NOT_FOUND, "outer::inner::reduce");
    assert_fails(find("quaternion"), PTXRT_ERROR_NOT_FOUND, "It has:", "and 8 more");
    assert_fails(find("inner::outer::reduce"), PTXRT_ERROR_NOT_FOUND, "outer::inner::reduce");
    assert_fails(find("f(unsigned *p)"), PTXRT_ERROR_NOT_FOUND, "mean:\n  f(int*)");
    assert_fails(find("mode<-3>"), PTXRT_ERROR_NOT_FOUND, "mean:\n  mode<-3, true");
    assert_fails(find(""), PTXRT_ERROR_NOT_FOUND, "no kernel named ''");
}

static void variables_resolve_likewise(void **state) {
    const prt_contents *contents = contents_of(code, 0);
    assert_int_equal(contents->variable_count, 3);
    assert_string_equal(variable_named(contents, "coef")->name, "ns::coef");
    assert_string_equal(variable_named(contents, "seen")->name, "seen");
    size_t at;
    assert_fails(prt_find_variable(contents->variables, 3, "conuter", "input", &at, &test_error),
                 PTXRT_ERROR_NOT_FOUND, "no variable", "mean:\n  counter");
}

static void equal_symbols_count_as_one(void **state) {
    const ptxrt_signature *wa = kernel_named(contents_of(code, 0), "wa"), *twice[] = {wa, wa};
    size_t at = 9;
    assert_ok(prt_find_kernel(twice, 2, "wa", "input", &at, &test_error));
    assert_int_equal(at, 0);
}

static void instances_too_long_to_demangle_keep_distinct_names(void **state) {
    prt_text text = {0};
    prt_text_printf(&text, PTX_HEADER);
    for (const char *type = "if"; *type; type++) {
        prt_text_printf(&text, ".entry _ZN3lib4hugeI");
        for (int i = 0; i < 2000; i++)
            prt_text_append(&text, type, 1);
        prt_text_printf(&text, "EEvv() { ret; }\n");
    }
    ptxrt_code *huge = open_text(text.data);
    const prt_contents *contents = contents_of(huge, 0);
    for (int i = 0; i < 2; i++) {
        assert_memory_equal(contents->kernels[i]->name, "lib::huge<...#", 14);
        assert_ptr_equal(kernel_named(contents, contents->kernels[i]->name + strlen("lib::")),
                         contents->kernels[i]);
    }
    ptxrt_release(huge);
    prt_text_free(&text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(source_names_resolve_however_they_are_spelt),
        cmocka_unit_test(every_kernel_is_found_by_what_is_listed),
        cmocka_unit_test(ambiguous_names_list_the_candidates),
        cmocka_unit_test(misspelt_names_suggest_the_nearest),
        cmocka_unit_test(variables_resolve_likewise),
        cmocka_unit_test(equal_symbols_count_as_one),
        cmocka_unit_test(instances_too_long_to_demangle_keep_distinct_names),
    };
    return cmocka_run_group_tests(tests, open_module, release_module);
}
