/* A libFuzzer target for PTX: its encodings, its index, its bodies and its slices. */
#include "../ptx/invariants.h"
#include "ptx/rewrite/rewrite.h"
#include "ptx/skim.h"
#include "reading.h"

enum { CUTS = 4 };

/* The index skips a body by a fast path, which must agree with the lexer. */
static void check_body(const prt_ptx_item *item) {
    prt_lexer lexer;
    prt_lexer_start(&lexer, item->body.text, item->body.length, item->body_line);
    prt_lexer skipping = lexer;
    const char *end;
    bool shared;
    require(prt_lexer_skip_block(&skipping, &end, &shared));
    size_t depth = 0;
    do {
        require(lexer.token.kind != PRT_TOKEN_END);
        depth += prt_token_is_punct(&lexer.token, '{');
        depth -= prt_token_is_punct(&lexer.token, '}');
        prt_lexer_next(&lexer);
    } while (depth > 0);
    require(lexer.token.kind == PRT_TOKEN_END && lexer.line == skipping.line);
}

static void parse_bodies(const prt_ptx_index *index) {
    prt_ptx_references *references = prt_ptx_references_create(index);
    require(references);
    for (size_t i = 0; i < index->item_count; i++) {
        if (!prt_ptx_has_body(&index->items[i]))
            continue;
        prt_ptx_body body;
        require(prt_ptx_body_parse(index, &index->items[i], NULL, &body));
        check_invariants(index, references, i, &body);
        prt_ptx_body_free(&body);
    }
    prt_ptx_references_destroy(references);
}

/* A slice must be a module that defines what was asked for. */
static void cut(const prt_ptx_index *whole, prt_slicer *slicer, prt_group_list groups,
                const prt_ptx_item *wanted) {
    prt_ptx_slice slice = {0};
    prt_ptx_index index;
    require(prt_slicer_cut(slicer, groups, &slice));
    prt_spliced ptx;
    require(prt_ptx_rewrite(whole, &(prt_rewrite){.slice = &slice}, &ptx));
    require(prt_ptx_index_build(ptx.text.text, ptx.text.length, &index, NULL) == PTXRT_OK);
    require(index.understood);
    if (wanted) {
        const prt_ptx_item *found =
            prt_ptx_index_find(&index, wanted->name.text, wanted->name.length);
        require(found && found->is_definition && found->text.length == wanted->text.length);
        require(prt_spliced_source_line(&ptx, found->line) == wanted->line);
    }
    prt_ptx_index_free(&index);
    prt_spliced_free(&ptx);
    prt_ptx_slice_free(&slice);
}

static void cut_up(const prt_ptx_index *index) {
    prt_slicer *slicer = prt_slicer_create(index);
    require(slicer);
    for (size_t i = index->item_count, cuts = 0; i-- > 0 && cuts < CUTS;) {
        const prt_ptx_item *item = &index->items[i];
        if (item->kind != PRT_PTX_KERNEL || !item->is_definition ||
            item != prt_ptx_index_find(index, item->name.text, item->name.length))
            continue;
        size_t group = 0;
        require(prt_slicer_group(slicer, item, &group));
        cut(index, slicer, (prt_group_list){&group, 1}, item);
        cuts++;
    }
    const prt_group_list *lists = NULL;
    size_t count = 0;
    require(prt_slicer_deal(slicer, &lists, &count));
    for (size_t i = 0; i < count; i++)
        cut(index, slicer, lists[i], NULL);
    prt_slicer_destroy(slicer);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    ptxrt_code *code = open_code(data, size);
    const prt_ptx_index *index;
    if (code && code->images[0].kind == PTXRT_IMAGE_PTX &&
        prt_image_index(&code->images[0], &index, NULL) == PTXRT_OK) {
        read_images(code);
        for (size_t i = 0; i < index->item_count; i++)
            if (index->items[i].body.length && index->items[i].kind != PRT_PTX_ALIAS)
                check_body(&index->items[i]);
        parse_bodies(index);
        if (prt_can_slice(index))
            cut_up(index);
    }
    ptxrt_release(code);
    return 0;
}
