/* Any text, to each way into the model parser. A refusal must give a reason. */
#include "syntax/parse.h"
#include "syntax/print.h"
#include "tests/fuzz/target.h"

static void expect_reason(const void *result, Diags *diags)
{
    g_free(diags_take_text(diags));
    g_assert(result || diags_error_count(diags) > 0);
    diags_free(diags);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    g_autofree char *text = g_strndup((const char *)bytes, length);
    Arena *arena = arena_new();
    const Source *source = source_from_text(arena, "model", text);

    Diags *diags = diags_new();
    expect_reason(parse_model(arena, source, diags), diags);
    diags = diags_new();
    expect_reason(parse_statements(arena, source, diags), diags);
    diags = diags_new();
    const AstExpr *list = parse_expression_list(arena, source, diags);
    expect_reason(list, diags);
    if (list)
        ast_expr_text(arena, list);
    arena_free(arena);
    return 0;
}
