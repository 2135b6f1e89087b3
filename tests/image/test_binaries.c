/* Cubins, fatbins and host containers all describe shapes.cu alike. */
#include "reading.h"

#include "base/thread.h"

static void assert_param(const ptxrt_signature *kernel, uint32_t index, const char *type_name,
                         int size, ptxrt_type type) {
    assert_string_equal(ptxrt_signature_param_type_name(kernel, index), type_name);
    assert_int_equal(ptxrt_signature_param_get(kernel, index, PTXRT_PARAM_SIZE), size);
    assert_int_equal(ptxrt_signature_param_get(kernel, index, PTXRT_PARAM_TYPE), type);
}

static void assert_is_shapes(const ptxrt_code *code, uint32_t image) {
    const prt_contents *contents = contents_of(code, image);
    assert_int_equal(contents->kernel_count, 6);
    assert_false(contents->is_relocatable);

    const ptxrt_signature *wa = kernel_named(contents, "wa");
    assert_string_equal(ptxrt_signature_symbol(wa), "_Z2waPiPKii");
    assert_param(wa, 1, "int const*", 8, PTXRT_I32);
    assert_int_equal(ptxrt_signature_param_get(wa, 1, PTXRT_PARAM_CONST), 1);
    assert_int_equal(ptxrt_signature_get(wa, PTXRT_KERNEL_STATIC_SHARED), 400);
    assert_int_equal(ptxrt_signature_get(wa, PTXRT_KERNEL_MAX_THREADS), 128);
    assert_int_equal(ptxrt_signature_get(wa, PTXRT_KERNEL_REGISTERS) > 0,
                     code->images[image].kind == PTXRT_IMAGE_CUBIN);

    const ptxrt_signature *mixed = kernel_named(contents, "mixed");
    assert_param(mixed, 0, "bool", 1, PTXRT_BOOL);
    assert_param(mixed, 1, "Wide", 32, PTXRT_BYTES);
    assert_param(mixed, 2, "Mode", 2, PTXRT_BYTES);
    assert_param(mixed, 3, "unsigned long long", 8, PTXRT_U64);
    assert_param(mixed, 4, "float4*", 8, PTXRT_BYTES);
    assert_int_equal(mixed->params[1].kinds, PTXRT_KIND_STRUCT);
    assert_true(mixed->params[2].kinds & PTXRT_KIND_INTEGER);
    assert_int_equal(mixed->static_shared, 0);
    assert_int_equal(mixed->max_threads, -1);

    assert_param(kernel_named(contents, "ns::scale<float>"), 1, "float", 4, PTXRT_F32);
    assert_int_equal(ptxrt_signature_get(kernel_named(contents, "plain"), PTXRT_KERNEL_CLUSTER_X),
                     2);
    assert_true(kernel_named(contents, "plain")->params[0].kinds & PTXRT_KIND_FLOAT);
    assert_int_equal(kernel_named(contents, "large")->params[0].size, 8000);

    assert_int_equal(contents->variable_count, 4);
    assert_int_equal(ptxrt_variable_space(variable_named(contents, "coef")), PTXRT_SPACE_CONST);
    assert_int_equal(ptxrt_variable_size(variable_named(contents, "table")), 12);
    assert_int_equal(ptxrt_variable_space(variable_named(contents, "ns::total")),
                     PTXRT_SPACE_GLOBAL);
}

/* Releases the code. */
static void assert_holds_shapes(ptxrt_code *code, uint32_t images, const char *arch) {
    assert_int_equal(ptxrt_code_image_count(code), images);
    assert_null(ptxrt_code_image(code, images));
    for (uint32_t i = 0; i < images; i++) {
        assert_string_equal(ptxrt_image_arch(ptxrt_code_image(code, i)), arch);
        assert_is_shapes(code, i);
    }
    ptxrt_release(code);
}

static void every_format_gives_the_same_description(void **state) {
    assert_holds_shapes(open_fixture("shapes.ptx"), 1, "sm_90");
    assert_holds_shapes(open_fixture("debug.ptx"), 1, "sm_90");
    assert_holds_shapes(open_fixture("shapes.cubin"), 1, "sm_90");
    assert_holds_shapes(open_fixture("plain.fatbin"), 2, "sm_90");
    assert_holds_shapes(open_fixture("packed.fatbin"), 2, "sm_90a");
    assert_holds_shapes(open_fixture("shapes.o"), 2, "sm_90");
    assert_holds_shapes(open_fixture("cuda12_shapes.cubin"), 1, "sm_90a");
    assert_holds_shapes(open_fixture("cuda12_shapes.fatbin"), 2, "sm_90");
}

static uint32_t count_kernels(const ptxrt_code *code) {
    uint32_t total = 0;
    for (uint32_t i = 0; i < ptxrt_code_image_count(code); i++) {
        const ptxrt_signature *const *kernels;
        uint32_t count;
        assert_ok(ptxrt_image_kernels(ptxrt_code_image(code, i), &kernels, &count, &test_error));
        total += count;
    }
    return total;
}

static void a_library_is_read_even_without_its_section_table(void **state) {
    prt_text library = read_fixture("shapes.so");
    for (int stripped = 0; stripped < 2; stripped++) {
        ptxrt_code *code = open_bytes(library.data, library.length);
        assert_int_equal(code->container, PRT_CONTAINER_PROGRAM);
        assert_int_equal(count_kernels(code), 12);
        ptxrt_release(code);
        memset(library.data + 40, 0, 8);
    }
    prt_text_free(&library);
}

static void lto_ir_is_listed_but_not_opened(void **state) {
    ptxrt_code *code = open_fixture("lto.fatbin");
    assert_int_equal(ptxrt_image_kind(ptxrt_code_image(code, 0)), PTXRT_IMAGE_LTOIR);
    assert_true(contents_of(code, 0)->is_relocatable);
    assert_int_equal(count_kernels(code), 0);
    ptxrt_release(code);
}

static bool has_symbol(const prt_link_symbol *symbols, uint32_t count, const char *name) {
    while (count-- > 0)
        if (strcmp(symbols[count].name, name) == 0)
            return true;
    return false;
}

static void separate_objects_say_what_they_need(void **state) {
    ptxrt_code *code = open_fixture("separate.o");
    assert_int_equal(code->image_count, 2);
    for (uint32_t i = 0; i < 2; i++) {
        const prt_contents *contents = contents_of(code, i);
        assert_true(code->images[i].is_separate && contents->is_relocatable);
        assert_int_equal(contents->undefined_count, 2); /* malloc is the driver's */
        assert_true(has_symbol(contents->undefined, 2, "_Z9elsewherei"));
        assert_true(has_symbol(contents->undefined, 2, "limit"));
        assert_true(has_symbol(contents->defined, contents->defined_count, "_Z4herei"));
    }
    ptxrt_release(code);
}

static void put(prt_text *file, size_t offset, uint32_t value) {
    memcpy(file->data + offset, &value, sizeof value);
}

typedef enum coff_form { COFF, BIG_COFF, PE } coff_form;

/* A Windows file with one section, which holds a fatbin. */
static prt_text windows_file(coff_form form) {
    enum { CONTENTS = 512 };
    prt_text file = {0}, fatbin = read_fixture("cuda12_shapes.fatbin");
    prt_text_append(&file, (char[CONTENTS]){0}, CONTENTS);
    prt_text_append(&file, fatbin.data, fatbin.length);
    prt_text_printf(&file, "....padding that is not a fatbin");
    size_t section = form == COFF ? 20 : form == BIG_COFF ? 56 : 64 + 24 + 240;
    if (form == COFF) {
        put(&file, 0, 0x18664);
        put(&file, 8, 256);
        memcpy(file.data + 256 + 4, ".nv_fatbin", 10);
    } else if (form == BIG_COFF) {
        put(&file, 0, 0xffff0000);
        put(&file, 4, 0x86640002);
        put(&file, 12, 0xd1baa1c7);
        put(&file, 44, 1);
    } else {
        memcpy(file.data, "MZ", 2);
        put(&file, 0x3c, 64);
        put(&file, 64, 0x4550);
        put(&file, 68, 0x18664);
        put(&file, 84, 240);
        put(&file, section + 8, (uint32_t)fatbin.length);
    }
    memcpy(file.data + section, form == COFF ? "/4\0\0\0\0\0" : ".nv_fatb", 8);
    put(&file, section + 16, (uint32_t)fatbin.length + (form == PE ? 32 : 0));
    put(&file, section + 20, CONTENTS);
    prt_text_free(&fatbin);
    return file;
}

static void windows_objects_and_programs_are_read(void **state) {
    for (coff_form form = COFF; form <= PE; form++) {
        prt_text file = windows_file(form);
        assert_holds_shapes(open_bytes(file.data, file.length), 2, "sm_90");
        assert_fails(read_all(file.data, file.length / 2), PTXRT_ERROR_BAD_CODE, "truncated");
        prt_text_free(&file);
    }
}

static void add_member(prt_text *archive, const char *name, const char *prefix, prt_text member) {
    size_t size = strlen(prefix) + member.length;
    prt_text_printf(archive, "%-16s%-32s%-10zu`\n%s", name, "0", size, prefix);
    prt_text_append(archive, prt_text_string(&member), member.length);
    prt_text_append(archive, "\n", size % 2);
    prt_text_free(&member);
}

static void archives_name_their_members(void **state) {
    prt_text archive = {0};
    prt_text_printf(&archive, "!<arch>\n");
    add_member(&archive, "/", "index", (prt_text){0});
    add_member(&archive, "//", "a rather long name.obj/\n", (prt_text){0});
    add_member(&archive, "notes.txt/", "not code", (prt_text){0});
    add_member(&archive, "short.o/", "", read_fixture("shapes.o"));
    add_member(&archive, "/0", "", windows_file(COFF));
    add_member(&archive, "#1/9", "bsd.cubin", read_fixture("shapes.cubin"));
    ptxrt_code *code = open_bytes(archive.data, archive.length);
    assert_int_equal(code->unit_count, 3);
    assert_string_equal(code->images[1].member, "short.o");
    assert_string_equal(code->images[2].member, "a rather long name.obj");
    assert_string_equal(code->images[4].member, "bsd.cubin");
    prt_bytes cubin;
    assert_ok(prt_image_bytes(&code->images[4], &cubin, &test_error));
    assert_int_equal((uintptr_t)cubin.data % 8, 0);
    assert_holds_shapes(code, 5, "sm_90");
    assert_fails(read_all(archive.data, archive.length - 9), PTXRT_ERROR_BAD_CODE, "truncated");
    prt_text_free(&archive);
}

static ptxrt_code *open_many_fatbins(int count) {
    prt_text one = read_fixture("packed.fatbin"), many = {0};
    for (int i = 0; i < count; i++)
        prt_text_append(&many, one.data, one.length + 1); /* with a byte of padding */
    ptxrt_code *code = open_bytes(many.data, many.length);
    prt_text_free(&one);
    prt_text_free(&many);
    return code;
}

static void a_large_library_is_listed_whole(void **state) {
    ptxrt_code *code = open_many_fatbins(300);
    assert_int_equal(code->unit_count, 300);
    assert_int_equal(count_kernels(code), 300 * 12);
    assert_holds_shapes(code, 600, "sm_90a");
}

typedef struct race {
    ptxrt_code *code;
    const uint8_t *seen[64];
} race;

static void ask_for_bytes(void *context, size_t index) {
    race *r = context;
    prt_bytes bytes = {0};
    prt_image_bytes(&r->code->images[index / 4], &bytes, NULL);
    r->seen[index] = bytes.data;
}

static void threads_share_one_decompressed_copy(void **state) {
    race r = {.code = open_many_fatbins(8)};
    prt_parallel_for(PRT_COUNT(r.seen), ask_for_bytes, &r);
    for (size_t i = 0; i < PRT_COUNT(r.seen); i++) {
        assert_non_null(r.seen[i]);
        assert_ptr_equal(r.seen[i], r.seen[i / 4 * 4]);
    }
    ptxrt_release(r.code);
}

static void fit_differs_by_kind_and_suffix(void **state) {
    const struct {
        int32_t kind;
        const char *arch;
        uint32_t chip;
        const char *why;
    } cases[] = {
        {PTXRT_IMAGE_PTX, "compute_75", 120, ""},
        {PTXRT_IMAGE_PTX, "sm_100", 90, "sm_100 PTX runs only on sm_100 and later"},
        {PTXRT_IMAGE_PTX, "sm_90a", 100, "sm_90a PTX runs only on sm_90"},
        {PTXRT_IMAGE_PTX, "sm_100f", 103, ""},
        {PTXRT_IMAGE_PTX, "sm_100f", 120, "sm_100f PTX runs only on sm_100 to sm_109"},
        {PTXRT_IMAGE_CUBIN, "sm_80", 89, ""},
        {PTXRT_IMAGE_CUBIN, "sm_86", 80, "sm_86 machine code runs only on sm_86 to sm_89"},
        {PTXRT_IMAGE_CUBIN, "sm_80", 90, "sm_80 machine code runs only on sm_80 to sm_89"},
        {PTXRT_IMAGE_CUBIN, "sm_100a", 103, "sm_100a machine code runs only on sm_100"},
    };
    for (size_t i = 0; i < PRT_COUNT(cases); i++) {
        prt_arch arch;
        prt_text why = {0};
        assert_true(prt_arch_parse(cases[i].arch, strlen(cases[i].arch), &arch));
        assert_int_equal(prt_arch_fits(cases[i].kind, arch, cases[i].chip, &why), !*cases[i].why);
        assert_string_equal(prt_text_string(&why), cases[i].why);
        prt_text_free(&why);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_format_gives_the_same_description),
        cmocka_unit_test(a_library_is_read_even_without_its_section_table),
        cmocka_unit_test(lto_ir_is_listed_but_not_opened),
        cmocka_unit_test(separate_objects_say_what_they_need),
        cmocka_unit_test(windows_objects_and_programs_are_read),
        cmocka_unit_test(archives_name_their_members),
        cmocka_unit_test(a_large_library_is_listed_whole),
        cmocka_unit_test(threads_share_one_decompressed_copy),
        cmocka_unit_test(fit_differs_by_kind_and_suffix),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
