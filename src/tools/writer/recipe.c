#include "tools/writer/recipe.h"

#include "algebra/affine.h"
#include "diag/text.h"
#include "syntax/formula.h"
#include "syntax/parse.h"
#include "syntax/print.h"
#include "syntax/rewrite.h"

#include <math.h>
#include <string.h>

enum { MOST_OUTCOMES = 8 };

const char *const recipe_curve_names[] = {"broken_stick", "bacon_watts", "smooth_polynomial",
                                          "line",         "quadratic",   NULL};
const char *const recipe_correlate_names[] = {"outcome", "paper", "all", "none", NULL};

typedef struct {
    Arena *arena;
    Recipe *recipe;
    Diags *diags;
} Reader;

static bool is_one_line(const Reader *r, const char *option, const char *text)
{
    bool plain = g_utf8_validate(text, -1, NULL);
    for (const char *c = text; plain && *c; c++)
        plain = !g_ascii_iscntrl(*c);
    if (!plain)
        diag_error(r->diags, SPAN_NONE, "%s must be one line of UTF-8 text", option);
    return plain;
}

static const AstExpr *noting_columns(const Reader *r, const AstExpr *expr)
{
    const GPtrArray *references = expr ? ast_references(r->arena, expr) : NULL;
    for (guint k = 0; references && k < references->len; k++)
        g_hash_table_add(r->recipe->columns, (char *)((const AstExpr *)references->pdata[k])->name);
    return expr;
}

static const AstExpr *read_list(const Reader *r, const char *option, const char *text, uint32_t count)
{
    if (!text || !is_one_line(r, option, text))
        return NULL;
    const AstExpr *list = parse_expression_list(r->arena, source_from_text(r->arena, option, text), r->diags);
    if (!list)
        diag_remark(r->diags, SPAN_NONE,
                    "a column's name that has spaces or signs in it goes in back-quotes, as `word list`");
    else if (list->arg_count != count)
        diag_error(r->diags, SPAN_NONE,
                   count == 1 ? "%s takes one expression; join terms with +, and repeat --outcome"
                              : "%s takes 'TIME, EXPR', as 'age_at_end, died == 1'",
                   option);
    return list && list->arg_count == count ? noting_columns(r, list) : NULL;
}

static const AstExpr *read_expr(const Reader *r, const char *option, const char *text)
{
    const AstExpr *list = read_list(r, option, text, 1);
    if (list && ast_references(r->arena, list)->len == 0)
        diag_error(r->diags, list->args[0]->span,
                   "%s must read a column; a name that is not plain goes in back-quotes", option);
    return list ? list->args[0] : NULL;
}

/* Whatever it holds is the name, with or without back-quotes. */
static const AstExpr *read_column(const Reader *r, const char *option, const char *text)
{
    return text && !strchr(text, '`') ? read_expr(r, option, arena_printf(r->arena, "`%s`", text))
                                      : read_expr(r, option, text);
}

static const AstExpr *read_terms(const Reader *r, const char *option, const char *text)
{
    const AstExpr *terms = read_expr(r, option, text ? text + strspn(text, " ~") : NULL);
    return terms && formula_expand(r->arena, terms, r->diags) ? terms : NULL;
}

static const AstExpr *join_terms(const Reader *r, const AstExpr *a, const AstExpr *b)
{
    return a && b && !ast_same(a, b) ? rewrite_binary(r->arena, AST_ADD, a, b) : a ? a : b;
}

static void read_covariates(const Reader *r, const RecipeOptions *options)
{
    static const char *const names[ON_COUNT] = {"--on-level", "--on-slope", "--on-change", "--each-visit"};
    const AstExpr **terms = r->recipe->terms, *shared = read_terms(r, "--covariates", options->covariates);
    for (TermPlace place = 0; place < ON_COUNT; place++)
        terms[place] = read_terms(r, names[place], options->terms[place]);
    /* Else a higher or a steeper curve would pass for a later change. */
    for (TermPlace place = 0; place < ON_VISIT; place++)
        terms[place] = join_terms(r, shared, terms[place] ? terms[place] : terms[ON_CHANGE]);
    r->recipe->event_terms = terms[ON_CHANGE];
    const Formula *visit =
        terms[ON_VISIT] && terms[ON_LEVEL] ? formula_expand(r->arena, terms[ON_VISIT], r->diags) : NULL;
    const Formula *level = visit ? formula_expand(r->arena, terms[ON_LEVEL], r->diags) : NULL;
    for (guint k = 0; level && k < visit->variables->len * level->variables->len; k++) {
        guint v = k % visit->variables->len, l = k / visit->variables->len;
        const AstExpr *variable = visit->variables->pdata[v];
        if (ast_same(variable, level->variables->pdata[l]) && formula_has_term(visit, UINT64_C(1) << v) &&
            formula_has_term(level, UINT64_C(1) << l))
            diag_error(r->diags, variable->span,
                       "%s is also a covariate of the level, so the two would be collinear",
                       ast_expr_text(r->arena, variable));
    }
}

static const AstExpr *read_number(const Reader *r, const char *option, const char *text)
{
    char *end = NULL;
    double number = g_ascii_strtod(text, &end);
    if (end == text || *end || !isfinite(number))
        diag_error(r->diags, SPAN_NONE, "%s takes a number, or OUTCOME=NUMBER, but has '%s'", option, text);
    return rewrite_number(r->arena, number);
}

typedef void OutcomeSetter(const Reader *r, RecipeOutcome *outcome, const char *value);

static void set_ceiling(const Reader *r, RecipeOutcome *outcome, const char *value)
{
    outcome->ceiling = read_number(r, "--ceiling", value);
}

static void set_floor(const Reader *r, RecipeOutcome *outcome, const char *value)
{
    outcome->floor = read_number(r, "--floor", value);
}

static void set_family(const Reader *r, RecipeOutcome *outcome, const char *value)
{
    static const char *const names[] = {"normal", "t", "ordinal"};
    for (outcome->family = 0; outcome->family < FAMILY_BINOMIAL; outcome->family++)
        if (g_ascii_strcasecmp(value, names[outcome->family]) == 0)
            return;
    const AstExpr *list =
        g_str_has_prefix(value, "binomial:") ? read_list(r, "--family", strchr(value, ':') + 1, 1) : NULL;
    outcome->trials = list ? list->args[0] : NULL;
    double trials = list ? ast_literal(outcome->trials) : 0;
    if (!isnan(trials) && !(trials >= 1 && trials == floor(trials)))
        diag_error(
            r->diags, SPAN_NONE,
            "--family takes normal, t, ordinal or binomial:N, where N is a count or a column, but has '%s'",
            value);
}

static bool is_called(const Reader *r, const AstExpr *outcome, const char *text)
{
    g_autoptr(Diags) unheard = diags_new();
    const AstExpr *expr = parse_expression(r->arena, source_from_text(r->arena, "", text), unheard);
    return (expr && ast_same(expr, outcome)) ||
           (outcome->kind == AST_NAME && strcmp(outcome->name, text) == 0);
}

/* One that names its outcome wins over one for all, in either order. */
static void apply_each(const Reader *r, const char *option, const char *const *uses, OutcomeSetter *set)
{
    for (int named = 0; named <= 1; named++) {
        for (const char *const *use = uses; *use; use++) {
            const char *sign = strrchr(*use, '=');
            if (named != (sign != NULL))
                continue;
            const char *name =
                sign ? g_strstrip(arena_printf(r->arena, "%.*s", (int)(sign - *use), *use)) : NULL;
            const char *value = g_strstrip(arena_printf(r->arena, "%s", sign ? sign + 1 : *use));
            size_t errors = diags_error_count(r->diags), found = 0;
            for (uint32_t k = 0; k < r->recipe->outcome_count && diags_error_count(r->diags) == errors; k++)
                if ((!name || is_called(r, r->recipe->outcomes[k].value, name)) && ++found)
                    set(r, &r->recipe->outcomes[k], value);
            if (found == 0)
                diag_error(r->diags, SPAN_NONE, "%s names %s, which is no --outcome", option, name);
        }
    }
}

static void check_outcome(const Reader *r, const RecipeOutcome *outcome)
{
    const char *name = ast_expr_text(r->arena, outcome->value);
    for (const RecipeOutcome *earlier = r->recipe->outcomes; earlier < outcome; earlier++)
        if (ast_same(earlier->value, outcome->value))
            diag_error(r->diags, SPAN_NONE, "--outcome %s is given twice", name);
    if (outcome->ceiling && outcome->floor && !(ast_literal(outcome->floor) < ast_literal(outcome->ceiling)))
        diag_error(r->diags, SPAN_NONE, "the floor of %s must be below its ceiling", name);
}

static void read_outcomes(const Reader *r, const RecipeOptions *options)
{
    Recipe *recipe = r->recipe;
    size_t errors = diags_error_count(r->diags);
    recipe->outcome_count = g_strv_length((char **)options->outcomes);
    recipe->outcomes = ARENA_NEW(r->arena, RecipeOutcome, recipe->outcome_count);
    if (recipe->outcome_count > MOST_OUTCOMES)
        diag_error(r->diags, SPAN_NONE, "a model can have at most %d outcomes", MOST_OUTCOMES);
    for (uint32_t k = 0; k < recipe->outcome_count; k++)
        recipe->outcomes[k].value = read_expr(r, "--outcome", options->outcomes[k]);
    if (diags_error_count(r->diags) > errors)
        return;
    apply_each(r, "--family", options->families, set_family);
    apply_each(r, "--ceiling", options->ceilings, set_ceiling);
    apply_each(r, "--floor", options->floors, set_floor);
    for (uint32_t k = 0; k < recipe->outcome_count; k++)
        check_outcome(r, &recipe->outcomes[k]);
}

static double sign_in(const Reader *r, const AstExpr *expr, const AstExpr *column)
{
    const AstExpr *slope = affine_tree_slope(r->arena, expr, column);
    while (slope && slope->kind == AST_BINARY && slope->op == AST_DIVIDE)
        slope = slope->args[0];
    return slope ? ast_literal(slope) : NAN;
}

/* Both may count from one origin, as age - age0 and end - age0 do. */
static bool uses_event_time(const Reader *r, const AstExpr *expr)
{
    const GPtrArray *columns = ast_references(r->arena, r->recipe->event_time);
    bool all = true, opposed = false;
    for (guint k = 0; k < columns->len; k++) {
        bool shared = ast_contains(expr, columns->pdata[k]);
        all &= shared;
        opposed |=
            shared &&
            !(sign_in(r, expr, columns->pdata[k]) * sign_in(r, r->recipe->event_time, columns->pdata[k]) > 0);
    }
    return all || opposed;
}

static void read_event(const Reader *r, const RecipeOptions *options)
{
    Recipe *recipe = r->recipe;
    const AstExpr *pair = read_list(r, "--event", options->event, 2);
    recipe->entry = read_expr(r, "--entry", options->entry);
    if (options->entry && !options->event)
        diag_error(r->diags, SPAN_NONE,
                   "--entry is the time from which the event could be seen, so it needs --event");
    if (!pair)
        return;
    recipe->event_time = pair->args[0];
    recipe->event = pair->args[1];
    const struct {
        const char *option;
        const AstExpr *expr;
    } clocks[] = {{"--time", recipe->time}, {"--align", recipe->align}};
    for (size_t k = 0; k < G_N_ELEMENTS(clocks); k++)
        if (clocks[k].expr && uses_event_time(r, clocks[k].expr))
            diag_note(diag_error(r->diags, clocks[k].expr->span,
                                 "%s uses the event's time, %s, which the joint model is to explain",
                                 clocks[k].option, ast_expr_text(r->arena, recipe->event_time)),
                      SPAN_NONE, "measure time from birth or from entry, or leave out --event");
}

const Recipe *recipe_read(Arena *arena, const RecipeOptions *options, Diags *diags)
{
    Recipe *recipe = ARENA_NEW(arena, Recipe, 1);
    *recipe =
        (Recipe){.curve = options->curve, .correlate = options->correlate, .columns = name_set_new(arena)};
    Reader r = {arena, recipe, diags};
    size_t errors = diags_error_count(diags);
    recipe->id = read_column(&r, "--id", options->id);
    recipe->time = read_expr(&r, "--time", options->time);
    recipe->changes_if = read_expr(&r, "--changes-if", options->changes_if);
    recipe->align = read_column(&r, "--align", options->align);
    read_outcomes(&r, options);
    read_covariates(&r, options);
    read_event(&r, options);
    if (recipe->time && recipe->align && ast_contains(recipe->time, recipe->align))
        diag_error(diags, recipe->time->span, "--time already uses %s, so --align would count it twice",
                   ast_expr_text(arena, recipe->align));
    return diags_error_count(diags) == errors ? recipe : NULL;
}
