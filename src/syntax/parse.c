#include "syntax/parse.h"

#include "grammar/model.tab.h"

static void finish_model(TreeBuilder *builder)
{
    AstModel *model = builder->model;
    GPtrArray *functions = builder->functions;
    GPtrArray *declarations = builder->declarations;
    model->functions = arena_copy(builder->arena, functions->pdata, functions->len, sizeof(void *));
    model->function_count = functions->len;
    model->declarations = arena_copy(builder->arena, declarations->pdata, declarations->len, sizeof(void *));
    model->declaration_count = declarations->len;
    if (builder->looks_like_jags != builder->looks_like_bugs)
        model->dialect = builder->looks_like_jags ? DIALECT_JAGS : DIALECT_BUGS;
}

typedef struct {
    const AstModel *model;
    const AstExpr *expression;
} Parsed;

static Parsed parse(Arena *arena, const Source *source, int goal, Diags *diags)
{
    Arena *scratch = arena_new();
    g_autoptr(GPtrArray) pending = g_ptr_array_sized_new(16);
    g_autoptr(GPtrArray) functions = g_ptr_array_new();
    g_autoptr(GPtrArray) declarations = g_ptr_array_new();
    TreeBuilder builder = {
        .arena = arena,
        .diags = diags,
        .tokens = tokens_read(scratch, source, goal == TOKEN_GOAL_FILE),
        .goal = goal,
        .pending = pending,
        .functions = functions,
        .declarations = declarations,
        .model = ARENA_NEW(arena, AstModel, 1),
    };
    model_grammar_parse(&builder);
    if (!builder.failed && goal == TOKEN_GOAL_FILE && !builder.has_model_block)
        build_fail(&builder, token_at(builder.tokens, 0)->span, "this file has no 'model { ... }'");
    finish_model(&builder);
    arena_free(scratch);
    return builder.failed ? (Parsed){0} : (Parsed){builder.model, builder.expression};
}

const AstModel *parse_model(Arena *arena, const Source *source, Diags *diags)
{
    return parse(arena, source, TOKEN_GOAL_FILE, diags).model;
}

const AstModel *parse_statements(Arena *arena, const Source *source, Diags *diags)
{
    return parse(arena, source, TOKEN_GOAL_STATEMENTS, diags).model;
}

const AstExpr *parse_expression(Arena *arena, const Source *source, Diags *diags)
{
    return parse(arena, source, TOKEN_GOAL_EXPRESSION, diags).expression;
}

const AstExpr *parse_expression_list(Arena *arena, const Source *source, Diags *diags)
{
    return parse(arena, source, TOKEN_GOAL_EXPRESSIONS, diags).expression;
}

const AstExpr *parse_named_expression(Arena *arena, const Source *source, const char **name, Diags *diags)
{
    if (!g_regex_match_simple("^\\s*([\\w.]+|`[^`]*`)\\s*=[^=]", source->text, G_REGEX_RAW, 0))
        return parse_expression(arena, source, diags);
    const AstModel *tree = parse_statements(arena, source, diags);
    if (tree && tree->model.count > 1)
        diag_error(diags, tree->model.statements[1]->span, "give each expression an --expr of its own");
    *name = tree ? tree->model.statements[0]->target->name : NULL;
    return tree ? tree->model.statements[0]->value : NULL;
}
