#include "graph/bind.h"

#include "base/suggest.h"
#include "graph/by_case.h"
#include "graph/dates.h"
#include "graph/fault.h"
#include "syntax/print.h"

#include <string.h>

enum { SHORT_NAME = 3 };

/* The layer of a symbol that only a file gives. */
#define LAYER_OF_FILES UINT32_MAX

Diag *bind_error(Binder *binder, Span span, const char *format, ...)
{
    binder->u->failed = true;
    va_list arguments;
    va_start(arguments, format);
    Diag *diag = diag_verror(binder->u->in.diags, span, format, arguments);
    va_end(arguments);
    return diag;
}

Term *bind_term(Binder *binder, TermKind kind, const AstExpr *ast, Term *const *args, uint32_t count)
{
    Term *term = ARENA_NEW(binder->u->work, Term, 1);
    *term = (Term){.kind = kind, .ast = ast, .arg_count = count, .loop = binder->loop};
    binder->u->expanded_terms += binder->expansion != NULL;
    term->args = arena_copy(binder->u->work, args, count, sizeof *args);
    for (uint32_t k = 0; k < count; k++)
        term->counters |= args[k]->counters;
    return term;
}

Term *bind_stand_in(Binder *binder, const AstExpr *ast)
{
    return bind_term(binder, TERM_NUMBER, ast, NULL, 0);
}

static Symbol *new_symbol(Unroller *u, const char *name, uint32_t layer, Given *given)
{
    Symbol *symbol = ARENA_NEW(u->work, Symbol, 1);
    *symbol = (Symbol){.variable.name = name, .index = u->symbols->len, .layer = layer};
    symbol->relations = unroller_list(u);
    const Forgetting *forgetting = u->in.forgetting;
    symbol->is_redone = forgetting && g_hash_table_contains(forgetting->redone, name);
    symbol->is_forgotten =
        symbol->is_redone || (forgetting && g_hash_table_contains(forgetting->drawn, name));
    for (size_t d = 0; d < GRAPH_MAX_RANK; d++)
        symbol->variable.dims[d] = 1;
    if (given)
        symbol_take_data(symbol, given);
    g_ptr_array_add(u->symbols, symbol);
    return symbol;
}

static Symbol *enter_symbol(Unroller *u, const char *name, uint32_t layer, Given *given)
{
    Symbol *symbol = new_symbol(u, name, layer, given);
    g_hash_table_insert(u->names, (char *)name, symbol);
    return symbol;
}

/* In data, a bare name in an option starts afresh, and so does one in the data block that a table has
 * too: the table's other columns are none of the model's business. */
static void declare(Unroller *u, const AstStatement *statement, uint32_t layer)
{
    const char *name = statement->target->name;
    Symbol *symbol = g_hash_table_lookup(u->names, name);
    Given *given = catalog_find(u->in.catalog, name);
    bool afresh = u->in.is_data && statement->target->kind == AST_NAME &&
                  (!symbol || symbol->layer != layer) &&
                  (layer > 0 || (given && given->table && statement->kind == AST_DETERMINISTIC));
    if (afresh) {
        Symbol *replaced = symbol || !given ? symbol : new_symbol(u, name, LAYER_OF_FILES, given);
        symbol = enter_symbol(u, name, layer, NULL);
        symbol->replaced = replaced;
    } else if (!symbol) {
        symbol = enter_symbol(u, name, layer, given);
    }
    symbol->has_formula |= statement->kind == AST_DETERMINISTIC;
    symbol->has_random |= statement->kind == AST_STOCHASTIC;
    if (symbol->given)
        catalog_use(u->in.catalog, symbol->given);
}

static void declare_block(Unroller *u, AstBlock block, uint32_t layer)
{
    for (uint32_t k = 0; k < block.count; k++) {
        if (block.statements[k]->kind == AST_LOOP)
            declare_block(u, block.statements[k]->body, layer);
        else
            declare(u, block.statements[k], layer);
    }
}

/* A name in its own new definition means what it did before. --set sees the files and earlier --sets first.
 */
static Symbol *visible_symbol(const Binder *binder, Symbol *symbol)
{
    const Relation *relation = binder->relation;
    if (binder->u->in.layers[binder->layer].kind == LAYER_SET) {
        while (symbol->replaced && (symbol->layer >= binder->layer || symbol->layer == 0))
            symbol = symbol->replaced;
        return symbol;
    }
    bool own = relation && relation->symbol == symbol && relation->ast->target->kind == AST_NAME;
    return own && symbol->replaced ? symbol->replaced : symbol;
}

static void note_absent(Binder *binder, const AstExpr *ast)
{
    Unroller *u = binder->u;
    Suggestion best = suggestion_for(ast->name);
    for (guint k = 0; k < u->symbols->len && u->unknown_names->len <= FAULTS_COUNTED; k++)
        suggestion_offer(&best, ((const Symbol *)u->symbols->pdata[k])->variable.name);
    if (best.name && strlen(ast->name) > SHORT_NAME)
        diag_warning(u->in.diags, ast->name_span, "%s would have to be in the data; did you mean %s?",
                     ast->name, best.name);
}

static void report_unknown(Binder *binder, const AstExpr *ast)
{
    Unroller *u = binder->u;
    if (!g_hash_table_add(binder->unknown_names, (char *)ast->name))
        return;
    g_ptr_array_add(u->unknown_names, (char *)ast->name);
    if (u->in.data_absent) {
        note_absent(binder, ast);
        return;
    }
    Diag *diag = bind_error(binder, ast->name_span,
                            u->in.is_data ? "%s is not in the data"
                                          : "%s is neither in the data nor defined in the model",
                            ast->name);
    fault_note_nearest(u, diag, ast->name);
    const GPtrArray *givens = u->in.catalog->givens;
    if (strcmp(ast->name, "pi") == 0)
        diag_note(diag, SPAN_NONE, "pi is not built in; define it with pi <- 3.141592653589793");
    else if (givens->len == 0)
        diag_note(diag, SPAN_NONE, "no data were given; name a file with --data");
    else if (u->in.layers[binder->layer].kind == LAYER_TEXT && ((const Given *)givens->pdata[0])->table)
        diag_note(diag, SPAN_NONE, "if a column holds it under another name, add --set '%s = COLUMN'",
                  ast->name);
}

static Symbol *find_symbol(Binder *binder, const AstExpr *ast)
{
    Unroller *u = binder->u;
    Symbol *symbol = g_hash_table_lookup(u->names, ast->name);
    if (symbol)
        return visible_symbol(binder, symbol);
    Given *given = catalog_find(u->in.catalog, ast->name);
    if (given || (given = by_case_take(u, ast)))
        return enter_symbol(u, ast->name, LAYER_OF_FILES, given);
    report_unknown(binder, ast);
    return NULL;
}

/* A subscript or a loop's range, where the dialects group the colon differently. */
static Term *bind_range(Binder *binder, const AstExpr *ast)
{
    Unroller *u = binder->u;
    if (ast->kind == AST_BLANK)
        return bind_term(binder, TERM_BLANK, ast, NULL, 0);
    const AstExpr *bugs = u->in.dialect == DIALECT_JAGS ? NULL : ast_bugs_range(u->work, ast);
    if (bugs && u->in.dialect == DIALECT_UNKNOWN && !u->in.data_absent) {
        Diag *diag = bind_error(binder, ast->span, "JAGS and BUGS read this range differently");
        diag_note(diag, SPAN_NONE, "BUGS reads it as %s, but JAGS takes the colon first",
                  ast_expr_text(u->work, bugs));
        diag_note(diag, SPAN_NONE, "add parentheses, or choose with --dialect jags or --dialect bugs");
    }
    return bind_expr(binder, bugs ? bugs : ast);
}

static Term *bind_subscripted(Binder *binder, TermKind kind, const AstExpr *ast)
{
    Term **args = ARENA_NEW(binder->u->work, Term *, ast->arg_count);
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

static Term *bind_name(Binder *binder, const AstExpr *ast)
{
    const AstFunction *function = binder->expansion ? binder->expansion->function : NULL;
    for (uint32_t k = 0; function && k < function->parameter_count; k++) {
        if (strcmp(function->parameters[k]->name, ast->name) == 0) {
            Term *term = bind_subscripted(binder, TERM_PARAMETER, ast);
            term->index = k;
            term->call = binder->expansion->call;
            term->counters |= term->call->args[k]->counters;
            return term;
        }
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
    Symbol *symbol = find_symbol(binder, ast);
    Term *term = bind_subscripted(binder, symbol ? TERM_READ : TERM_NUMBER, ast);
    if (!symbol)
        return term;
    term->symbol = symbol;
    term->direct = binder->direct;
    term->missing_ok = binder->missing_ok || binder->u->in.layers[binder->layer].kind == LAYER_REDONE;
    term->held = symbol->is_forgotten && g_hash_table_contains(binder->u->in.forgetting->held, ast);
    symbol->is_read = true;
    if (symbol->given)
        catalog_use(binder->u->in.catalog, symbol->given);
    g_ptr_array_add(binder->reads, term);
    return term;
}

static Term *bind_number(Binder *binder, const AstExpr *ast)
{
    Span date = binder->u->in.was_fitted ? SPAN_NONE : dates_lookalike(ast);
    if (date.source)
        diag_note(bind_error(binder, date, "this looks like a date, but here it would be arithmetic"),
                  SPAN_NONE,
                  "write a date in quotes, as \"2020-01-31\"; for arithmetic, put spaces round the signs");
    return bind_term(binder, TERM_NUMBER, ast, NULL, 0);
}

/* A factor whose labels are such as 10, 20 and placebo has the values 1, 2 and 3. */
static const char *label_for_another_code(const DataArray *array, double number)
{
    for (uint32_t k = 0; array->meaning == MEANING_CODE && array->texts && k < array->length; k++) {
        char *end = NULL;
        const char *text = array->texts[k];
        if (text && g_ascii_strtod(text, &end) == number && end > text && !*end && array->values[k] != number)
            return text;
    }
    return NULL;
}

static Term *check_comparison(Binder *binder, Term *term)
{
    AstOp op = term->ast->op;
    for (uint32_t k = 0;
         op >= AST_LESS && op <= AST_NOT_EQUAL && !binder->u->in.was_fitted && k < term->arg_count; k++) {
        const Term *read = term->args[k], *other = term->args[1 - k];
        if (read->kind != TERM_READ || !read->symbol->given || other->kind != TERM_NUMBER ||
            other->ast->kind != AST_NUMBER)
            continue;
        const DataArray *array = &read->symbol->given->array;
        const char *label = label_for_another_code(array, other->ast->number);
        if (label)
            diag_note(bind_error(binder, term->ast->span,
                                 "%s is a factor, so this would compare its codes and not its label %s",
                                 read->ast->name, label),
                      SPAN_NONE, "to compare labels, write == or != with \"%s\" in quotes", label);
        else if (array->meaning == MEANING_DATE && dates_is_year(other->ast))
            diag_note(bind_error(binder, term->ast->span,
                                 "%s holds dates, which are days since 1970 and not years", read->ast->name),
                      SPAN_NONE, "compare it with a date, such as \"%.0f-01-01\"", other->ast->number);
    }
    return term;
}

static Term *bind_node(Binder *binder, const AstExpr *ast)
{
    const AstExpr *date =
        binder->u->in.subtracts_dates && ast->kind != AST_STRING ? NULL : dates_literal(binder->u->work, ast);
    if (date)
        return bind_term(binder, TERM_NUMBER, date, NULL, 0);
    switch (ast->kind) {
    case AST_NUMBER: return bind_number(binder, ast);
    case AST_NAME:
    case AST_INDEX: return bind_name(binder, ast);
    case AST_CALL: return bind_call(binder, ast);
    case AST_UNARY:
    case AST_BINARY: return check_comparison(binder, bind_operator(binder, ast));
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
    else if (bounds.kind == AST_BOUNDS_C && binder->u->in.is_data)
        bind_error(binder, bounds.span, "nothing in the data block can be censored");
    return (TermBounds){bounds.lower ? bind_expr(binder, bounds.lower) : NULL,
                        bounds.upper ? bind_expr(binder, bounds.upper) : NULL};
}

static Symbol *defined_symbol(Binder *binder, const AstStatement *statement)
{
    Unroller *u = binder->u;
    const char *name = statement->target->name;
    LayerKind kind = u->in.layers[binder->layer].kind;
    if (kind == LAYER_DEVIANCE || kind == LAYER_EXPRESSION) {
        Symbol *symbol = (kind == LAYER_DEVIANCE ? enter_symbol : new_symbol)(u, name, binder->layer, NULL);
        symbol->has_formula = true;
        return symbol;
    }
    if (statement->target->kind == AST_NAME && find_counter(binder, name))
        bind_error(binder, statement->target->span, "%s is a loop's counter, and cannot be defined", name);
    Symbol *symbol = g_hash_table_lookup(u->names, name);
    while (symbol->replaced && symbol->layer > binder->layer)
        symbol = symbol->replaced;
    return symbol;
}

static void bind_relation(Binder binder, const AstStatement *statement)
{
    Unroller *u = binder.u;
    Relation *relation = ARENA_NEW(u->work, Relation, 1);
    *relation = (Relation){.ast = statement,
                           .loop = binder.loop,
                           .symbol = defined_symbol(&binder, statement),
                           .reads = unroller_list(u),
                           .index = u->relations->len,
                           .layer = binder.layer,
                           .is_random = statement->kind == AST_STOCHASTIC,
                           .is_deviance = u->in.layers[binder.layer].kind == LAYER_DEVIANCE};
    g_ptr_array_add(u->relations, relation);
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
    relation->value = bind_distribution(&binder, statement->value);
    relation->bounds = bind_bounds(&binder, statement->bounds, relation->value->dist);
    relation->censoring = bind_bounds(&binder, statement->censoring, relation->value->dist);
}

static Loop *bind_loop(Binder binder, const AstStatement *statement)
{
    Unroller *u = binder.u;
    Loop *loop = ARENA_NEW(u->work, Loop, 1);
    *loop = (Loop){.ast = statement,
                   .outer = binder.loop,
                   .passes = arena_list(u->work, sizeof(Pass)),
                   .index = u->loops->len,
                   .depth = binder.loop ? binder.loop->depth + 1 : 0};
    g_ptr_array_add(u->loops, loop);
    binder.direct = true;
    binder.reads = unroller_list(u);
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
    Unroller *u = binder.u;
    binder.direct = true;
    binder.reads = unroller_list(u);
    for (uint32_t k = 0; k < u->in.tree->declaration_count; k++) {
        const AstExpr *ast = u->in.tree->declarations[k];
        Symbol *symbol = g_hash_table_lookup(u->names, ast->name);
        if (symbol && ast->kind == AST_INDEX && (!u->in.is_data || symbol->relations->len > 0))
            symbol->declaration = bind_subscripted(&binder, TERM_READ, ast);
    }
}

/* What the data block computed can be reported or simulated, whether or not the model reads it. */
static void enter_computed_data(Unroller *u)
{
    const GPtrArray *givens = u->in.catalog->givens;
    for (guint k = 0; k < givens->len; k++) {
        Given *given = givens->pdata[k];
        bool withheld = u->in.forgetting && g_hash_table_contains(u->in.forgetting->withheld, given->name);
        if (given->computed && !withheld && !given->array.fault &&
            !g_hash_table_contains(u->names, given->name))
            enter_symbol(u, given->name, LAYER_OF_FILES, given);
    }
}

static GHashTable *user_functions(Unroller *u)
{
    GHashTable *functions =
        arena_adopt(u->work, g_hash_table_new(g_str_hash, g_str_equal), (GDestroyNotify)g_hash_table_unref);
    for (uint32_t k = 0; k < u->in.tree->function_count; k++)
        g_hash_table_insert(functions, (char *)u->in.tree->functions[k]->name,
                            (void *)u->in.tree->functions[k]);
    return functions;
}

bool bind_layers(Unroller *u)
{
    g_autoptr(GHashTable) unknown_names = g_hash_table_new(g_str_hash, g_str_equal);
    Binder binder = {
        .u = u, .functions = user_functions(u), .unknown_names = unknown_names, .missing_ok = u->in.is_data};
    uint32_t defining = 0;
    for (; defining < u->in.layer_count && u->in.layers[defining].kind < LAYER_DEVIANCE; defining++)
        declare_block(u, u->in.layers[defining].block, defining);
    for (; binder.layer < defining; binder.layer++)
        bind_block(binder, u->in.layers[binder.layer].block);
    binder.layer = 0;
    bind_declarations(binder);
    if (!u->in.is_data)
        enter_computed_data(u);
    for (binder.layer = defining; binder.layer < u->in.layer_count; binder.layer++)
        bind_block(binder, u->in.layers[binder.layer].block);
    if (!u->in.is_data)
        by_case_take_outcomes(u);
    return !u->failed && u->unknown_names->len == 0;
}
