#include "front/bind/bind.h"

#include "diag/suggest.h"
#include "front/bind/by_case.h"
#include "front/bind/dates.h"
#include "syntax/print.h"

#include <string.h>

enum { SHORT_NAME = 3 };

/* The layer of a symbol that only a file gives. */
#define LAYER_OF_FILES UINT32_MAX

Diag *bind_error(Binder *binder, Span span, const char *format, ...)
{
    binder->program->failed = true;
    return diag_take_error(binder->program->in.diags, span, FORMATTED(format));
}

Term *bind_term(Binder *binder, TermKind kind, const AstExpr *ast, Term *const *args, uint32_t count)
{
    Term *term = ARENA_NEW(binder->program->arena, Term, 1);
    *term = (Term){.kind = kind, .ast = ast, .arg_count = count, .loop = binder->loop};
    g_ptr_array_add(binder->program->terms, term);
    binder->program->expanded_terms += binder->expansion != NULL;
    term->args = arena_copy(binder->program->arena, args, count, sizeof *args);
    for (uint32_t k = 0; k < count; k++)
        term->counters |= args[k]->counters;
    return term;
}

Term *bind_stand_in(Binder *binder, const AstExpr *ast)
{
    return bind_term(binder, TERM_NUMBER, ast, NULL, 0);
}

static Symbol *new_symbol(BoundProgram *program, const char *name, uint32_t layer, Given *given)
{
    Symbol *symbol = ARENA_NEW(program->arena, Symbol, 1);
    *symbol = (Symbol){.variable.name = name, .index = program->symbols->len, .layer = layer};
    symbol->relations = arena_pointers(program->arena);
    const Forgetting *forgetting = program->in.forgetting;
    symbol->is_redone = forgetting && g_hash_table_contains(forgetting->redone, name);
    symbol->is_forgotten =
        symbol->is_redone || (forgetting && g_hash_table_contains(forgetting->drawn, name));
    for (size_t d = 0; d < GRAPH_MAX_RANK; d++)
        symbol->variable.dims[d] = 1;
    if (given)
        symbol_take_data(symbol, given);
    g_ptr_array_add(program->symbols, symbol);
    return symbol;
}

static Symbol *enter_symbol(BoundProgram *program, const char *name, uint32_t layer, Given *given)
{
    Symbol *symbol = new_symbol(program, name, layer, given);
    g_hash_table_insert(program->names, (char *)name, symbol);
    return symbol;
}

/* In data, a bare name in an option starts afresh, and so does one in the data block that a table has
 * too: the table's other columns are none of the model's business. */
static void declare(BoundProgram *program, const AstStatement *statement, uint32_t layer)
{
    const char *name = statement->target->name;
    Symbol *symbol = g_hash_table_lookup(program->names, name);
    Given *given = catalog_find(program->in.catalog, name);
    bool afresh = program->in.is_data && statement->target->kind == AST_NAME &&
                  (!symbol || symbol->layer != layer) &&
                  (layer > 0 || (given && given->table && statement->kind == AST_DETERMINISTIC));
    if (afresh) {
        Symbol *replaced = symbol || !given ? symbol : new_symbol(program, name, LAYER_OF_FILES, given);
        symbol = enter_symbol(program, name, layer, NULL);
        symbol->replaced = replaced;
    } else if (!symbol) {
        symbol = enter_symbol(program, name, layer, given);
    }
    symbol->has_formula |= statement->kind == AST_DETERMINISTIC;
    symbol->has_random |= statement->kind == AST_STOCHASTIC;
    if (symbol->given)
        catalog_use(program->in.catalog, symbol->given);
}

static void declare_block(BoundProgram *program, AstBlock block, uint32_t layer)
{
    for (uint32_t k = 0; k < block.count; k++) {
        if (block.statements[k]->kind == AST_LOOP)
            declare_block(program, block.statements[k]->body, layer);
        else
            declare(program, block.statements[k], layer);
    }
}

/* A name in its own new definition means what it did before. --set sees the files and earlier --sets first.
 */
static Symbol *visible_symbol(const Binder *binder, Symbol *symbol)
{
    const Relation *relation = binder->relation;
    if (binder->program->in.layers[binder->layer].kind == LAYER_SET) {
        while (symbol->replaced && (symbol->layer >= binder->layer || symbol->layer == 0))
            symbol = symbol->replaced;
        return symbol;
    }
    bool own = relation && relation->symbol == symbol && relation->ast->target->kind == AST_NAME;
    return own && symbol->replaced ? symbol->replaced : symbol;
}

static void note_absent(Binder *binder, const AstExpr *ast)
{
    BoundProgram *program = binder->program;
    Suggestion best = suggestion_for(ast->name);
    for (guint k = 0; k < program->symbols->len && program->unknown_names->len <= FAULTS_COUNTED; k++)
        suggestion_offer(&best, ((const Symbol *)program->symbols->pdata[k])->variable.name);
    if (best.name && strlen(ast->name) > SHORT_NAME)
        diag_warning(program->in.diags, ast->name_span, "%s would have to be in the data; did you mean %s?",
                     ast->name, best.name);
}

static void report_unknown(Binder *binder, const AstExpr *ast)
{
    BoundProgram *program = binder->program;
    if (!g_hash_table_add(binder->unknown_names, (char *)ast->name))
        return;
    g_ptr_array_add(program->unknown_names, (char *)ast->name);
    if (program->in.data_absent) {
        note_absent(binder, ast);
        return;
    }
    Diag *diag = bind_error(binder, ast->name_span,
                            program->in.is_data ? "%s is not in the data"
                                                : "%s is neither in the data nor defined in the model",
                            ast->name);
    program_note_nearest(program, diag, ast->name);
    const GPtrArray *givens = program->in.catalog->givens;
    if (strcmp(ast->name, "pi") == 0)
        diag_note(diag, SPAN_NONE, "pi is not built in; define it with pi <- 3.141592653589793");
    else if (givens->len == 0)
        diag_note(diag, SPAN_NONE, "no data were given; name a file with --data");
    else if (program->in.layers[binder->layer].kind == LAYER_TEXT && ((const Given *)givens->pdata[0])->table)
        diag_note(diag, SPAN_NONE, "if a column holds it under another name, add --set '%s = COLUMN'",
                  ast->name);
}

static Symbol *find_symbol(Binder *binder, const AstExpr *ast)
{
    BoundProgram *program = binder->program;
    Symbol *symbol = g_hash_table_lookup(program->names, ast->name);
    if (symbol)
        return visible_symbol(binder, symbol);
    Given *given = catalog_find(program->in.catalog, ast->name);
    if (given || (given = by_case_take(program, ast)))
        return enter_symbol(program, ast->name, LAYER_OF_FILES, given);
    report_unknown(binder, ast);
    return NULL;
}

/* A subscript or a loop's range, where the dialects group the colon differently. */
static Term *bind_range(Binder *binder, const AstExpr *ast)
{
    BoundProgram *program = binder->program;
    if (ast->kind == AST_BLANK)
        return bind_term(binder, TERM_BLANK, ast, NULL, 0);
    const AstExpr *bugs = program->in.dialect == DIALECT_JAGS ? NULL : ast_bugs_range(program->arena, ast);
    if (bugs && program->in.dialect == DIALECT_UNKNOWN && !program->in.data_absent) {
        Diag *diag = bind_error(binder, ast->span, "JAGS and BUGS read this range differently");
        diag_note(diag, SPAN_NONE, "BUGS reads it as %s, but JAGS takes the colon first",
                  ast_expr_text(program->arena, bugs));
        diag_note(diag, SPAN_NONE, "add parentheses, or choose with --dialect jags or --dialect bugs");
    }
    return bind_expr(binder, bugs ? bugs : ast);
}

static Term *bind_subscripted(Binder *binder, TermKind kind, const AstExpr *ast)
{
    Term **args = ARENA_NEW(binder->program->arena, Term *, ast->arg_count);
    for (uint32_t k = 0; k < ast->arg_count; k++)
        args[k] = bind_range(binder, ast->args[k]);
    if (ast->arg_count > GRAPH_MAX_RANK)
        bind_error(binder, ast->span, "an array can have at most %d dimensions", GRAPH_MAX_RANK);
    return bind_term(binder, kind, ast, args, ast->arg_count);
}

static const Loop *find_counter(const Binder *binder, const char *name)
{
    const Loop *loop = binder->loop;
    while (loop && strcmp(loop->ast->target->name, name) != 0)
        loop = loop->outer;
    return loop;
}

/* It is no keyword, since a model of an epidemic may have a node of that name. */
static bool is_infinity(const BoundProgram *program, const AstExpr *ast)
{
    return ast->kind == AST_NAME && strcmp(ast->name, "Inf") == 0 &&
           !g_hash_table_contains(program->names, ast->name) && !catalog_find(program->in.catalog, ast->name);
}

static Term *bind_name(Binder *binder, const AstExpr *ast)
{
    const AstFunction *function = binder->expansion ? binder->expansion->function : NULL;
    uint32_t k = function ? ast_parameter_number(function, ast->name) : 0;
    if (function && k < function->parameter_count) {
        Term *term = bind_subscripted(binder, TERM_PARAMETER, ast);
        term->index = k;
        term->call = binder->expansion->call;
        term->counters |= term->call->args[k]->counters;
        return term;
    }
    /* A counter hides only the bare name, so t[t] is an element of the array. */
    const Loop *loop = ast->kind == AST_NAME && !function ? find_counter(binder, ast->name) : NULL;
    if (loop) {
        Term *term = bind_term(binder, TERM_COUNTER, ast, NULL, 0);
        term->loop = loop;
        term->index = loop->depth;
        term->counters = UINT64_C(1) << loop->depth;
        return term;
    }
    if (is_infinity(binder->program, ast)) {
        AstExpr number = {.kind = AST_NUMBER, .span = ast->span, .number = INFINITY, .depth = 1};
        return bind_term(binder, TERM_NUMBER, arena_copy(binder->program->arena, &number, 1, sizeof number),
                         NULL, 0);
    }
    Symbol *symbol = find_symbol(binder, ast);
    Term *term = bind_subscripted(binder, symbol ? TERM_READ : TERM_NUMBER, ast);
    if (!symbol)
        return term;
    term->symbol = symbol;
    term->direct = binder->direct;
    term->missing_ok = binder->missing_ok || binder->program->in.layers[binder->layer].kind == LAYER_REDONE;
    term->held = symbol->is_forgotten && g_hash_table_contains(binder->program->in.forgetting->held, ast);
    symbol->is_read = true;
    if (symbol->given)
        catalog_use(binder->program->in.catalog, symbol->given);
    g_ptr_array_add(binder->reads, term);
    return term;
}

static Term *bind_node(Binder *binder, const AstExpr *ast)
{
    const AstExpr *date = binder->program->in.is_format_1 && ast->kind != AST_STRING
                              ? NULL
                              : dates_literal(binder->program->arena, ast);
    if (date)
        return bind_term(binder, TERM_NUMBER, date, NULL, 0);
    switch (ast->kind) {
    case AST_NUMBER: return bind_term(binder, TERM_NUMBER, ast, NULL, 0);
    case AST_NAME:
    case AST_INDEX: return bind_name(binder, ast);
    case AST_CALL: return bind_call(binder, ast);
    case AST_UNARY:
    case AST_BINARY: return bind_operator(binder, ast);
    case AST_STRING:
        bind_error(
            binder, ast->span,
            "text can only be compared with a column, by == or !=, or be a date such as \"2020-01-31\"");
        break;
    case AST_BLANK: bind_error(binder, ast->span, "a value is missing here"); break;
    }
    return bind_stand_in(binder, ast);
}

Term *bind_expr(Binder *binder, const AstExpr *ast)
{
    if (binder->depth > LIMIT_EXPRESSION_DEPTH) {
        bind_error(binder, ast->span, "with the functions that it calls, this is nested more than %d deep",
                   LIMIT_EXPRESSION_DEPTH);
        return bind_stand_in(binder, ast);
    }
    binder->depth++;
    Term *term = bind_node(binder, ast);
    binder->depth--;
    return term;
}

static TermBounds bind_bounds(Binder *binder, AstBounds bounds, const Dist *dist)
{
    if (bounds.kind != AST_UNBOUNDED && dist && !dist->truncatable)
        bind_error(binder, bounds.span, "%s cannot be truncated or censored", dist->name);
    else if (bounds.kind == AST_BOUNDS_C && binder->program->in.is_data)
        bind_error(binder, bounds.span, "nothing in the data block can be censored");
    return (TermBounds){bounds.lower ? bind_expr(binder, bounds.lower) : NULL,
                        bounds.upper ? bind_expr(binder, bounds.upper) : NULL};
}

static Symbol *defined_symbol(Binder *binder, const AstStatement *statement)
{
    BoundProgram *program = binder->program;
    const char *name = statement->target->name;
    LayerKind kind = program->in.layers[binder->layer].kind;
    if (kind == LAYER_DEVIANCE || kind == LAYER_EXPRESSION) {
        bool is_named = program->in.layers[binder->layer].is_named;
        if (is_named &&
            (g_hash_table_contains(program->names, name) || catalog_find(program->in.catalog, name)))
            bind_error(binder, statement->span,
                       "the name %s is taken; choose another, or write == to compare", name);
        Symbol *symbol = (kind == LAYER_DEVIANCE || is_named ? enter_symbol : new_symbol)(
            program, name, binder->layer, NULL);
        symbol->has_formula = true;
        return symbol;
    }
    if (statement->target->kind == AST_NAME && find_counter(binder, name))
        bind_error(binder, statement->target->span, "%s is a loop's counter, and cannot be defined", name);
    Symbol *symbol = g_hash_table_lookup(program->names, name);
    while (symbol->replaced && symbol->layer > binder->layer)
        symbol = symbol->replaced;
    return symbol;
}

static void bind_relation(Binder binder, const AstStatement *statement)
{
    BoundProgram *program = binder.program;
    Relation *relation = ARENA_NEW(program->arena, Relation, 1);
    *relation = (Relation){.ast = statement,
                           .loop = binder.loop,
                           .symbol = defined_symbol(&binder, statement),
                           .reads = arena_pointers(program->arena),
                           .index = program->relations->len,
                           .layer = binder.layer,
                           .is_random = statement->kind == AST_STOCHASTIC,
                           .is_deviance = program->in.layers[binder.layer].kind == LAYER_DEVIANCE};
    g_ptr_array_add(program->relations, relation);
    g_ptr_array_add(relation->symbol->relations, relation);
    binder.relation = relation;
    binder.reads = relation->reads;
    binder.direct = true;
    relation->target = bind_subscripted(&binder, TERM_READ, statement->target);
    relation->target->symbol = relation->symbol;
    binder.direct = false;
    if (!relation->is_random) {
        relation->value = bind_link(&binder, statement, bind_expr(&binder, statement->value));
        return;
    }
    relation->additions =
        relation_origin(program, relation) == LAYER_PRIOR ? arena_list(program->arena, sizeof(Slot)) : NULL;
    relation->value = bind_distribution(&binder, statement->value);
    relation->bounds = bind_bounds(&binder, statement->bounds, relation->value->dist);
    relation->censoring = bind_bounds(&binder, statement->censoring, relation->value->dist);
}

static Loop *bind_loop(Binder binder, const AstStatement *statement)
{
    BoundProgram *program = binder.program;
    Loop *loop = ARENA_NEW(program->arena, Loop, 1);
    *loop = (Loop){.ast = statement,
                   .outer = binder.loop,
                   .passes = arena_list(program->arena, sizeof(Pass)),
                   .index = program->loops->len,
                   .depth = binder.loop ? binder.loop->depth + 1 : 0};
    g_ptr_array_add(program->loops, loop);
    binder.direct = true;
    binder.reads = arena_pointers(program->arena);
    loop->range = bind_range(&binder, statement->value);
    loop->from_data = binder.reads->len > 0;
    return loop;
}

static void bind_block(Binder binder, AstBlock block)
{
    for (uint32_t k = 0; k < block.count; k++) {
        const AstStatement *statement = block.statements[k];
        if (statement->kind != AST_LOOP) {
            bind_relation(binder, statement);
            continue;
        }
        Binder inner = binder;
        inner.loop = bind_loop(binder, statement);
        bind_block(inner, statement->body);
    }
}

static void bind_declarations(Binder binder)
{
    BoundProgram *program = binder.program;
    binder.direct = true;
    binder.reads = arena_pointers(program->arena);
    for (uint32_t k = 0; k < program->in.tree->declaration_count; k++) {
        const AstExpr *ast = program->in.tree->declarations[k];
        Symbol *symbol = g_hash_table_lookup(program->names, ast->name);
        if (symbol && ast->kind == AST_INDEX && (!program->in.is_data || symbol->relations->len > 0))
            symbol->declaration = bind_subscripted(&binder, TERM_READ, ast);
    }
}

/* What the data block computed can be reported or simulated, whether or not the model reads it. */
static void enter_computed_data(BoundProgram *program)
{
    const GPtrArray *givens = program->in.catalog->givens;
    for (guint k = 0; k < givens->len; k++) {
        Given *given = givens->pdata[k];
        bool withheld =
            program->in.forgetting && g_hash_table_contains(program->in.forgetting->withheld, given->name);
        if (given->computed && !withheld && !given->array.fault &&
            !g_hash_table_contains(program->names, given->name))
            enter_symbol(program, given->name, LAYER_OF_FILES, given);
    }
}

static GHashTable *user_functions(BoundProgram *program)
{
    GHashTable *functions = name_set_new(program->arena);
    for (uint32_t k = 0; k < program->in.tree->function_count; k++)
        g_hash_table_insert(functions, (char *)program->in.tree->functions[k]->name,
                            (void *)program->in.tree->functions[k]);
    return functions;
}

bool bind_layers(BoundProgram *program)
{
    g_autoptr(GHashTable) unknown_names = g_hash_table_new(g_str_hash, g_str_equal);
    Binder binder = {.program = program,
                     .functions = user_functions(program),
                     .unknown_names = unknown_names,
                     .missing_ok = program->in.is_data};
    uint32_t defining = 0;
    for (; defining < program->in.layer_count && program->in.layers[defining].kind < LAYER_DEVIANCE;
         defining++)
        declare_block(program, program->in.layers[defining].block, defining);
    for (; binder.layer < defining; binder.layer++)
        bind_block(binder, program->in.layers[binder.layer].block);
    binder.layer = 0;
    bind_declarations(binder);
    if (!program->in.is_data)
        enter_computed_data(program);
    for (binder.layer = defining; binder.layer < program->in.layer_count; binder.layer++)
        bind_block(binder, program->in.layers[binder.layer].block);
    if (!program->in.is_data)
        by_case_take_outcomes(program);
    return !program->failed && program->unknown_names->len == 0;
}
