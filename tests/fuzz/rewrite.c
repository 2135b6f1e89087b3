/* A libFuzzer target for the passes that read whole bodies of PTX: guards, splits and uses. */
#include "ptx/rewrite/rewrite.h"

#include "ptx/rewrite/guard/plan.h"
#include "reading.h"
#include "signature/use/use.h"

/* A parameter is used as one type at most, which a glance has foreseen. */
static void check_uses(const prt_ptx_index *index, const prt_ptx_item *kernel) {
    prt_uses possible, found;
    prt_glance_at_uses(kernel, &possible);
    require(prt_find_uses(index, kernel, &found));
    for (int i = 0; i < PRT_FOLLOWED_PARAMS; i++) {
        for (int level = 0; level < PRT_USE_LEVELS; level++) {
            require(__builtin_popcount(found.types[i][level]) <= 1);
            require(!(found.types[i][level] & ~possible.types[i][level]));
        }
    }
    int dimensions = prt_count_dimensions(index, kernel);
    require(dimensions == -1 || (dimensions >= 1 && dimensions <= 3));
}

static void check_result(const prt_ptx_index *original, const prt_spliced *ptx) {
    prt_ptx_index index;
    require(prt_ptx_index_build(ptx->text.text, ptx->text.length, &index, NULL) == PTXRT_OK);
    for (size_t i = 0; i < original->item_count; i++) {
        const prt_ptx_item *item = &original->items[i];
        if (item->kind == PRT_PTX_KERNEL)
            require(prt_ptx_index_find(&index, item->name.text, item->name.length));
    }
    prt_ptx_index_free(&index);
}

static void add_guards(const prt_ptx_index *index, prt_guard_plan plan) {
    plan.units = &index;
    plan.unit_count = 1;
    prt_spliced ptx;
    require(prt_ptx_rewrite(index, &(prt_rewrite){.guard = &plan}, &ptx));
    if (!plan.obstacle) {
        prt_guard_plan_finish(&plan);
        check_result(index, &ptx);
    }
    prt_spliced_free(&ptx);
    prt_guard_plan_free(&plan);
}

static void adapt(const prt_ptx_index *index) {
    prt_rewrite wanted = {.unused_externs = PRT_DROP_ALL_EXTERNS,
                          .version = 8000,
                          .max_registers = 32,
                          .names_roundings = true};
    prt_spliced ptx;
    require(prt_ptx_rewrite(index, &wanted, &ptx));
    prt_spliced_free(&ptx);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    ptxrt_code *code = open_code(data, size);
    const prt_ptx_index *index;
    if (code && code->images[0].kind == PTXRT_IMAGE_PTX &&
        prt_image_index(&code->images[0], &index, NULL) == PTXRT_OK) {
        add_guards(index, (prt_guard_plan){.splits = true, .checks = true});
        if (size % 2)
            add_guards(index, (prt_guard_plan){.splits = size % 4 == 1, .borrows = true});
        else
            adapt(index);
        for (size_t i = 0; i < index->item_count; i++)
            if (index->items[i].kind == PRT_PTX_KERNEL && prt_ptx_has_body(&index->items[i]))
                check_uses(index, &index->items[i]);
    }
    ptxrt_release(code);
    return 0;
}
