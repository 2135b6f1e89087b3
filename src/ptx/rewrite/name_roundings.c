/* Says in the code what --fmad=false tells the assembler, which fuses no instruction that names
 * its rounding. */
#include "ptx/body.h"
#include "ptx/rewrite/passes.h"
#include "ptx/sampler.h"

/* A form is shared by the statements that spell it, so its own text is no guide. */
static const char *end_of_opcode(const prt_ptx_statement *statement) {
    prt_lexer lexer;
    prt_lexer_start(&lexer, statement->text.text, statement->text.length, statement->line);
    while (lexer.token.kind != PRT_TOKEN_DOTTED && lexer.token.kind != PRT_TOKEN_END)
        prt_lexer_next(&lexer);
    return lexer.passed;
}

/* A sampler reaches every statement even of a body that is past the limits of a whole parse. */
static void name_in(prt_splice *splice, const prt_ptx_item *function, const prt_marks *marks) {
    prt_ptx_sampler sampler;
    prt_ptx_sampler_start(&sampler, splice->index, function, marks);
    prt_ptx_statement statement;
    for (prt_span word; prt_word_search_next(&sampler.search, &word);)
        while (prt_ptx_sample(&sampler, &statement))
            if (statement.form && prt_ptx_may_be_fused(statement.form))
                prt_splice_insert(splice, end_of_opcode(&statement), ".rn");
    splice->failed |= !prt_ptx_sampler_finish(&sampler);
}

void prt_pass_name_roundings(prt_splice *splice) {
    prt_marks marks = {0};
    prt_marks_add(&marks, 'f'); /* of every floating-point type */
    for (size_t i = 0; i < splice->index->item_count; i++)
        if (prt_ptx_has_body(&splice->index->items[i]))
            name_in(splice, &splice->index->items[i], &marks);
}
