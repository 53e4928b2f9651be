#include "front/bind/forget.h"

#include "front/bind/outcomes.h"
#include "runtime/math/dist/dist.h"
#include "syntax/rewrite.h"
#include "syntax/solve.h"

#include <string.h>

typedef struct {
    ForgetInputs in;
    Arena *arena;
    const Clauses *clauses;
    Forgetting *result;
    GPtrArray *outcomes,
        *modelled;        /* clauses in force: of the drawn names; of the model but for transforms */
    GHashTable *read;     /* the clauses whose values a distribution reads, other than by way of an outcome */
    GHashTable *totals;   /* the clauses that give a count's total */
    GHashTable *tainted;  /* names that hold an outcome's values */
    GHashTable *formulas; /* from a tainted name to the statements that would redo it */
} Forgetter;

const char *forget_hidden_name(Arena *arena, const char *name)
{
    return arena_printf(arena, "%s in the file", name);
}

static const Clause *clause_at(const GPtrArray *clauses, guint k)
{
    return clauses->pdata[k];
}

static bool has(GHashTable *set, const void *member)
{
    return g_hash_table_contains(set, member);
}

static bool is_wanted(const Forgetter *f, const char *name)
{
    return f->in.wanted && g_strv_contains(f->in.wanted, name);
}

/* It is part of preparing the data, wherever it stands. */
static bool prepares(const Forgetter *f, const Clause *clause)
{
    return !clause->replaced_by && (clause->in_data || outcomes_is_transform(f->clauses, clause));
}

static bool carries_value(const Forgetter *f, const Use *use)
{
    return use->kind == USE_VALUE && !has(f->result->held, use->reference);
}

static bool links_any(const Use *use, G_GNUC_UNUSED const Clause *definer, G_GNUC_UNUSED const void *context)
{
    return use->kind == USE_VALUE && !use->reader->replaced_by;
}

/* Rather than a true value, or a covariate, that the user has fixed. */
static bool holds_observations(const Forgetter *f, const Clause *clause)
{
    const Given *given = catalog_find(f->in.catalog, clause_name(clause));
    return !given || given->table || (f->in.is_fitted && (!given->computed || given->array.length > 1));
}

static void choose_outcomes(Forgetter *f)
{
    const GPtrArray *all = outcomes_find(f->in.layers, f->in.catalog, f->in.wanted);
    GHashTable *terminal = outcomes_terminal(f->clauses), *following = name_set_new(f->arena);
    for (const char *const *name = f->in.wanted; name && *name; name++) {
        const GPtrArray *definers = clauses_defining(f->clauses, *name);
        if (definers->len > 0 && !clause_at(definers, definers->len - 1)->in_data)
            g_hash_table_add(following, (char *)*name);
    }
    clauses_spread(f->clauses, following, links_any, NULL);
    for (guint k = 0; k < all->len; k++) {
        const Clause *clause = clause_at(all, k);
        bool follows = has(terminal, clause) || has(following, clause_name(clause));
        if (clause_is_random(clause) && !clause->in_data &&
            (!f->in.wanted || is_wanted(f, clause_name(clause)) ||
             (follows && holds_observations(f, clause)))) {
            g_ptr_array_add(f->outcomes, (void *)clause);
            g_hash_table_add(f->result->drawn, clause_name(clause));
        }
    }
}

/* It reads its own row, so what it reads could not wait for that row to be drawn. */
static bool is_aligned(const Clause *reader, const AstExpr *reference)
{
    const AstExpr *target = reader->statement->target;
    return reference->arg_count == 0 ||
           (target->arg_count > 0 && ast_same(target->args[0], reference->args[0]));
}

static bool links_aligned(const Use *use, const Clause *definer, const void *place)
{
    return use->kind == USE_VALUE && is_aligned(use->reader, use->reference) && !definer->replaced_by &&
           !clause_is_random(definer) &&
           (!place || !clause_is_random(use->reader) || use->places & *(const unsigned *)place);
}

static bool reads_own_row(const Clause *reader, const char *name)
{
    for (guint k = 0; k < reader->uses->len; k++) {
        const Use *use = clause_use(reader, k);
        if (strcmp(use_name(use), name) == 0 && !(use->places & AT_CENSORING) &&
            is_aligned(reader, use->reference))
            return true;
    }
    return false;
}

/* An outcome such as dinterval(t[i], cuts) is no more than a view of t[i], so that is drawn too. */
static void add_latent_outcomes(Forgetter *f)
{
    g_autoptr(GPtrArray) views = g_ptr_array_new();
    for (guint k = 0; k < f->outcomes->len; k++) {
        const Dist *dist = dist_find(clause_at(f->outcomes, k)->statement->value->name);
        if (!dist || dist->observable)
            g_ptr_array_add(views, f->outcomes->pdata[k]);
    }
    GHashTable *formulas = clauses_upstream(f->clauses, views, links_aligned, NULL);
    for (guint c = 0; c < f->clauses->all->len; c++) {
        const Clause *latent = clause_at(f->clauses->all, c);
        for (guint k = 0; clause_is_random(latent) && !latent->in_data && !latent->replaced_by &&
                          k < f->clauses->all->len && views->len > 0;
             k++) {
            const Clause *reader = clause_at(f->clauses->all, k);
            if (has(formulas, reader) && (latent->depth > 0 || reader->depth == 0) &&
                reads_own_row(reader, clause_name(latent)) &&
                g_hash_table_add(f->result->drawn, clause_name(latent)))
                g_ptr_array_add(f->outcomes, (void *)latent);
        }
    }
}

static bool summarises_data(const Forgetter *f, const Clause *clause, const AstExpr *summary)
{
    for (guint k = 0; k < clause->uses->len; k++) {
        const char *name = use_name(clause_use(clause, k));
        if (clause_use(clause, k)->summary == summary && clause_use(clause, k)->kind != USE_SHAPE &&
            !catalog_find(f->in.catalog, name) && !has(f->result->drawn, name))
            return false;
    }
    return true;
}

static bool is_held(const Forgetter *f, const Clause *clause, const Use *use, GHashTable *aligned)
{
    bool is_outcome = clause_is_random(clause) && has(f->result->drawn, clause_name(clause));
    bool own_row = is_aligned(clause, use->reference) && has(aligned, clause);
    if (use->kind == USE_SHAPE || (is_outcome && use->places & AT_CENSORING) ||
        (use->places & AT_RANGE && !is_wanted(f, use_name(use))))
        return true;
    if (use->summary && (use->kind == USE_SUMMARY || (own_row && use->reference->arg_count > 0)))
        return summarises_data(f, clause, use->summary);
    return own_row && !is_outcome && has(f->totals, clause) && has(f->result->drawn, use_name(use));
}

static bool links_random_too(const Use *use, const Clause *definer, G_GNUC_UNUSED const void *context)
{
    return use->kind == USE_VALUE && is_aligned(use->reader, use->reference) && !definer->replaced_by;
}

static void choose_held(Forgetter *f)
{
    GHashTable *aligned = clauses_upstream(f->clauses, f->outcomes, links_random_too, NULL);
    f->totals = clauses_upstream(f->clauses, f->outcomes, links_aligned, &(unsigned){AT_TOTAL});
    for (guint c = 0; c < f->clauses->all->len; c++) {
        const Clause *clause = clause_at(f->clauses->all, c);
        if (!clause->replaced_by && !prepares(f, clause))
            g_ptr_array_add(f->modelled, (void *)clause);
        for (guint k = 0; k < clause->uses->len; k++)
            if (is_held(f, clause, clause_use(clause, k), aligned))
                g_hash_table_add(f->result->held, (void *)clause_use(clause, k)->reference);
    }
}

static bool links_covariates(const Use *use, const Clause *definer, const void *context)
{
    const Forgetter *f = context;
    return use->kind == USE_VALUE && !(use->places & AT_CENSORING) && !definer->replaced_by &&
           !has(f->result->drawn, clause_name(definer));
}

/* Other than as a total's part. */
static bool is_covariate(const Forgetter *f, const char *name)
{
    for (guint k = 0; k < f->clauses->uses->len; k++) {
        const Use *use = clauses_use(f->clauses, k);
        bool counts =
            has(f->read, use->reader) && (clause_is_random(use->reader) || !has(f->totals, use->reader));
        if (counts && use->kind == USE_VALUE && !(use->places & AT_CENSORING) &&
            strcmp(use_name(use), name) == 0)
            return true;
    }

    return false;
}

static GPtrArray *preparers(const Forgetter *f, const char *name)
{
    const GPtrArray *definers = clauses_defining(f->clauses, name);
    GPtrArray *found = arena_pointers(f->arena);
    for (guint k = 0; k < definers->len; k++)
        if (prepares(f, clause_at(definers, k)))
            g_ptr_array_add(found, definers->pdata[k]);
    return found;
}

static bool is_source(const Use *use)
{
    return use->kind == USE_VALUE && !(use->places & (AT_SUBSCRIPT | AT_RANGE));
}

static bool links_sources(const Use *use, const Clause *definer, const void *f)
{
    return is_source(use) && prepares(f, definer);
}

/* The files' arrays whose values went into these clauses. Constants of one number are left out. */
static GPtrArray *source_columns(const Forgetter *f, const GPtrArray *clauses)
{
    GHashTable *upstream = clauses_upstream(f->clauses, clauses, links_sources, f);
    GPtrArray *columns = arena_pointers(f->arena);
    for (guint k = 0; k < f->clauses->uses->len; k++) {
        const Use *use = clauses_use(f->clauses, k);
        const Given *given = has(upstream, use->reader) ? catalog_find(f->in.catalog, use_name(use)) : NULL;
        const Given *made = given ? catalog_find(f->in.catalog, clause_name(use->reader)) : NULL;
        if (is_source(use) && given && !given->computed &&
            (given->array.length > 1 || (made && made->array.length == 1)) &&
            !g_ptr_array_find(columns, given->name, NULL))
            g_ptr_array_add(columns, (char *)given->name);
    }
    return columns;
}

/* In `change <- y - baseline`, a baseline that the model reads is a covariate, so the outcome lies in y. */
static void taint_sources(Forgetter *f, const GPtrArray *clauses, bool some_must_be)
{
    const GPtrArray *columns = source_columns(f, clauses);
    bool any = false;
    /* After y <- y - baseline, it lies in the file's own y. */
    const Clause *only = clauses->len == 1 ? clause_at(clauses, 0) : NULL;
    if (only && only->statement->target->kind == AST_NAME && clause_reads(only, clause_name(only)))
        return;
    for (guint k = 0; k < columns->len; k++) {
        if (has(f->result->drawn, columns->pdata[k]) || !is_covariate(f, columns->pdata[k])) {
            g_hash_table_add(f->tainted, columns->pdata[k]);
            any = true;
        }
    }
    for (guint k = 0; k < columns->len && some_must_be && !any; k++)
        g_hash_table_add(f->tainted, columns->pdata[k]);
}

static bool links_taint(const Use *use, G_GNUC_UNUSED const Clause *definer, const void *context)
{
    const Forgetter *f = context;
    return use->reader->in_data && !use->reader->replaced_by && carries_value(f, use);
}

static bool holds_an_outcome(const Forgetter *f, const Clause *clause)
{
    for (guint k = 0; k < clause->uses->len; k++)
        if (has(f->result->drawn, use_name(clause_use(clause, k))) &&
            clause_use(clause, k)->kind == USE_VALUE && !carries_value(f, clause_use(clause, k)))
            return true;
    return false;
}

static bool is_held_total(const Forgetter *f, const Clause *clause)
{
    return has(f->totals, clause) && !clause_is_random(clause) && holds_an_outcome(f, clause);
}

/* With n <- hits + misses held, the misses must follow the hits that are drawn. */
static void taint_parts(Forgetter *f, const Clause *total)
{
    GPtrArray *own = arena_pointers(f->arena);
    g_ptr_array_add(own, (void *)total);
    taint_sources(f, own, false);
    for (guint k = 0; k < total->uses->len; k++)
        g_hash_table_add(f->result->held, (void *)clause_use(total, k)->reference);
}

static void spread_taint(Forgetter *f)
{
    g_autoptr(GPtrArray) distributions = g_ptr_array_new();
    for (guint k = 0; k < f->modelled->len; k++)
        if (clause_is_random(clause_at(f->modelled, k)))
            g_ptr_array_add(distributions, f->modelled->pdata[k]);
    f->read = clauses_upstream(f->clauses, distributions, links_covariates, f);
    for (guint k = 0; k < f->outcomes->len; k++) {
        char *name = clause_name(clause_at(f->outcomes, k));
        if (g_hash_table_add(f->tainted, name))
            taint_sources(f, preparers(f, name), true);
    }
    for (guint k = 0; k < f->clauses->all->len; k++)
        if (is_held_total(f, clause_at(f->clauses->all, k)))
            taint_parts(f, clause_at(f->clauses->all, k));
    clauses_spread(f->clauses, f->tainted, links_taint, f);
}

static bool is_known(const Forgetter *f, const char *name)
{
    return !has(f->tainted, name) || has(f->result->drawn, name) || has(f->formulas, name);
}

static void add_formula(Forgetter *f, const char *name, const Clause *place, const AstStatement *statement)
{
    g_ptr_array_add(name_set_list(f->arena, f->formulas, name),
                    (void *)clause_in_loops(f->arena, place, statement));
}

/* An option that reads a name before a later one, or itself, defines it afresh sees what the model cannot. */
static bool reads_hidden(const Forgetter *f, const Clause *clause, const char *name)
{
    const GPtrArray *definers = clauses_defining(f->clauses, name);
    bool is_set = layers_is_set(f->in.layers, clause);
    if (clause->statement->target->kind == AST_NAME && strcmp(name, clause_name(clause)) == 0)
        return true;
    for (guint k = 0; is_set && k < definers->len; k++)
        if (clause_at(definers, k)->in_data && clause_at(definers, k)->source >= clause->source)
            return true;
    return false;
}

/* Solves the one formula of a known array for the one array in it that is not. */
static bool solve_for_source(Forgetter *f, const Clause *clause)
{
    const AstExpr *unknown = NULL;
    for (guint k = 0; k < clause->uses->len; k++) {
        const Use *use = clause_use(clause, k);
        bool open = use->kind == USE_VALUE && !is_known(f, use_name(use));
        bool repeats =
            unknown && solve_is_censoring(clause->statement->value) && ast_same(unknown, use->reference);
        if (reads_hidden(f, clause, use_name(use)) || (open && unknown && !repeats))
            return false;
        unknown = open ? use->reference : unknown;
    }
    Solution solution =
        unknown ? solve_formula(f->arena, clause->statement, unknown, true, clause->statement->span)
                : (Solution){0};
    if (solution.statement)
        add_formula(f, unknown->name, clause, solution.statement);
    return solution.statement != NULL;
}

/* From y <- cbind(y1, y2), gives y1 <- y[, 1]. */
static bool solve_for_columns(Forgetter *f, const Clause *clause)
{
    static const AstExpr blank = {.kind = AST_BLANK, .depth = 1};
    const AstExpr *call = clause->statement->value, *target = clause->statement->target;
    bool plain = ast_is_call(call, "cbind", call->arg_count) && target->kind == AST_NAME, solved = false;
    for (uint32_t k = 0; plain && k < call->arg_count; k++) {
        const Given *given =
            call->args[k]->kind == AST_NAME ? catalog_find(f->in.catalog, call->args[k]->name) : NULL;
        plain = given && given->array.rank == 1 && !reads_hidden(f, clause, given->name);
    }
    for (uint32_t k = 0; plain && k < call->arg_count; k++) {
        if (is_known(f, call->args[k]->name))
            continue;
        const AstExpr *subscripts[] = {&blank, rewrite_number(f->arena, k + 1)};
        AstExpr column = {.kind = AST_INDEX, .span = call->span, .name = target->name, .arg_count = 2};
        AstStatement statement = {.kind = AST_DETERMINISTIC,
                                  .span = call->span,
                                  .target = call->args[k],
                                  .value = rewrite_rebuild(f->arena, &column, subscripts)};
        add_formula(f, call->args[k]->name, clause, arena_copy(f->arena, &statement, 1, sizeof statement));
        solved = true;
    }
    return solved;
}

/* After `y <- log(y)`. */
static void solve_for_hidden(Forgetter *f, const Clause *clause)
{
    const AstExpr *target = clause->statement->target;
    if (!reads_hidden(f, clause, target->name) || !ast_contains(clause->statement->value, target))
        return;
    const char *name = forget_hidden_name(f->arena, target->name);
    g_hash_table_add(f->tainted, (char *)name);
    Solution solution = solve_formula(f->arena, clause->statement, target, false, clause->statement->span);
    if (!solution.statement)
        return;
    AstStatement *statement = arena_copy(f->arena, solution.statement, 1, sizeof *statement);
    AstExpr *own = arena_copy(f->arena, statement->target, 1, sizeof *own);
    own->name = name;
    statement->target = own;
    add_formula(f, name, clause, statement);
}

static bool compute_forward(Forgetter *f, const char *name, const GPtrArray *definers)
{
    for (guint c = 0; c < definers->len; c++) {
        const Clause *clause = clause_at(definers, c);
        for (guint k = 0; k < clause->uses->len; k++) {
            const Use *use = clause_use(clause, k);
            bool is_own = strcmp(use_name(use), name) == 0;
            if (reads_hidden(f, clause, use_name(use)) ||
                (carries_value(f, use) && !is_own && !is_known(f, use_name(use))))
                return false;
        }
    }
    for (guint c = 0; c < definers->len; c++)
        add_formula(f, name, clause_at(definers, c), clause_at(definers, c)->statement);
    return definers->len > 0;
}

/* Where several formulas share a source, each would give only a part of it. */
static bool has_own_sources(const Forgetter *f, const Clause *clause, const GPtrArray *definers)
{
    for (guint c = 0; c < definers->len; c++) {
        const Clause *other = clause_at(definers, c);
        for (guint k = 0; other != clause && k < other->uses->len; k++) {
            const char *name = use_name(clause_use(other, k));
            if (clause_use(other, k)->kind == USE_VALUE && !is_known(f, name) && clause_reads(clause, name))
                return false;
        }
    }
    return true;
}

static void find_formulas(Forgetter *f)
{
    for (bool changed = true; changed;) {
        changed = false;
        for (guint k = 0; k < f->clauses->all->len; k++) {
            const Clause *clause = clause_at(f->clauses->all, k);
            const char *name = clause_name(clause);
            if (is_held_total(f, clause))
                changed |= solve_for_source(f, clause);
            if (!has(f->tainted, name) || !prepares(f, clause))
                continue;
            const GPtrArray *definers = preparers(f, name);
            if (!is_known(f, name))
                changed |= compute_forward(f, name, definers);
            else if (!clause_is_random(clause) && has_own_sources(f, clause, definers))
                changed |= solve_for_columns(f, clause) || solve_for_source(f, clause);
        }
    }
    for (guint k = 0; k < f->outcomes->len; k++) {
        const char *name = clause_name(clause_at(f->outcomes, k));
        const GPtrArray *definers = preparers(f, name);
        if (definers->len == 1 && !has(f->tainted, forget_hidden_name(f->arena, name)))
            solve_for_hidden(f, clause_at(definers, 0));
    }
}

static void refuse(const Forgetter *f, Span span, const char *name)
{
    g_autoptr(GString) drawn = g_string_new(NULL);
    for (guint k = 0; k < f->outcomes->len; k++)
        if (k == 0 ||
            strcmp(clause_name(clause_at(f->outcomes, k)), clause_name(clause_at(f->outcomes, k - 1))) != 0)
            g_string_append_printf(drawn, "%s%s", k > 0 ? ", " : "", clause_name(clause_at(f->outcomes, k)));
    Diag *diag = diag_error(f->in.diags, span,
                            "%s holds the real outcomes, and cannot be worked out from drawn ones", name);
    diag_note(diag, SPAN_NONE,
              "the model draws %s; write what you need as a formula of %s in the model block", drawn->str,
              f->outcomes->len > 1 ? "these" : "that");
}

/* Takes the formulas of a name, and of all that they need. */
static bool redo(Forgetter *f, const char *name, Span use_span, GPtrArray *statements)
{
    if (!is_known(f, name)) {
        refuse(f, use_span, name);
        return false;
    }
    const GPtrArray *formulas = g_hash_table_lookup(f->formulas, name);
    if (!formulas || !g_hash_table_add(f->result->redone, (char *)name))
        return true;
    Clauses *own = clauses_new(f->arena, f->in.layers->tree);
    clauses_add(own, (AstBlock){(const AstStatement *const *)formulas->pdata, formulas->len}, 0, false);
    g_ptr_array_extend(statements, (GPtrArray *)formulas, NULL, NULL);
    for (guint k = 0; k < own->uses->len; k++) {
        const Use *use = clauses_use(own, k);
        if (use->kind != USE_VALUE)
            g_hash_table_add(f->result->held, (void *)use->reference);
        if (carries_value(f, use) && !redo(f, use_name(use), use->reference->span, statements))
            return false;
    }
    return true;
}

/* A simulation also gives the files' own columns, where it can. */
static bool redo_all(Forgetter *f)
{
    GPtrArray *statements = arena_pointers(f->arena);
    bool ok = true;
    for (guint c = 0; ok && c < f->modelled->len; c++) {
        const Clause *clause = clause_at(f->modelled, c);
        for (guint k = 0; ok && k < clause->uses->len; k++) {
            const Use *use = clause_use(clause, k);
            ok = !carries_value(f, use) || redo(f, use_name(use), use->reference->span, statements);
        }
    }
    for (const char *const *name = f->in.wanted; ok && name && *name; name++)
        ok = redo(f, *name, SPAN_NONE, statements);
    for (guint k = 0; ok && f->in.wanted && k < f->in.catalog->givens->len; k++) {
        const Given *given = f->in.catalog->givens->pdata[k];
        const char *name = given->computed ? forget_hidden_name(f->arena, given->name) : given->name;
        ok = !has(f->formulas, name) || redo(f, name, SPAN_NONE, statements);
    }
    f->result->formulas = (AstBlock){(const AstStatement *const *)statements->pdata, statements->len};
    return ok;
}

static bool links_used(const Use *use, const Clause *definer, const void *context)
{
    const Forgetter *f = context;
    return use->kind != USE_SHAPE && !definer->replaced_by && !has(f->result->drawn, clause_name(definer));
}

static void name_what_is_held(const Forgetter *f)
{
    GHashTable *used = clauses_upstream(f->clauses, f->modelled, links_used, f),
               *named = name_set_new(f->arena);
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint k = 0; k < f->clauses->uses->len; k++) {
        const Use *use = clauses_use(f->clauses, k);
        const Clause *clause = use->reader;
        bool ignored = use->places & AT_CENSORING && clause->statement->bounds.kind != AST_UNBOUNDED;
        if (!has(used, clause) || use->kind == USE_SHAPE || ignored || carries_value(f, use) ||
            !has(f->tainted, use_name(use)))
            continue;
        Span span = (use->summary               ? use->summary
                     : is_held_total(f, clause) ? clause->statement->value
                                                : use->reference)
                        ->span;
        const char *text = span.source ? arena_printf(f->arena, "%.*s", (int)(span.end - span.begin),
                                                      span.source->text + span.begin)
                                       : use_name(use);
        if (g_hash_table_add(named, (char *)text))
            g_string_append_printf(list, "%s%s", list->len > 0 ? "; " : "", text);
    }
    if (list->len > 0)
        diag_remark(f->in.diags, SPAN_NONE, "the real outcomes are used only through %s", list->str);
}

/* A transform's value is replaced by a draw, so what it reads does not matter. */
static void hold_transforms(Forgetter *f)
{
    for (guint k = 0; k < f->clauses->uses->len; k++) {
        const Use *use = clauses_use(f->clauses, k);
        if (!use->reader->in_data && prepares(f, use->reader))
            g_hash_table_add(f->result->held, (void *)use->reference);
    }
}

static bool links_more_than_shape(const Use *use, G_GNUC_UNUSED const Clause *definer,
                                  G_GNUC_UNUSED const void *context)
{
    return use->kind != USE_SHAPE && !clause_is_random(use->reader);
}

const Forgetting *forget_outcomes(const ForgetInputs *inputs)
{
    Arena *arena = inputs->layers->clauses->arena;
    Forgetting *result = ARENA_NEW(arena, Forgetting, 1);
    *result = (Forgetting){name_set_new(arena), name_set_new(arena),    name_set_new(arena),
                           name_set_new(arena), address_set_new(arena), {0}};
    Forgetter f = {.in = *inputs,
                   .arena = arena,
                   .clauses = inputs->layers->clauses,
                   .result = result,
                   .outcomes = arena_pointers(arena),
                   .modelled = arena_pointers(arena),
                   .tainted = name_set_new(arena),
                   .formulas = name_set_new(arena)};
    choose_outcomes(&f);
    add_latent_outcomes(&f);
    choose_held(&f);
    spread_taint(&f);
    find_formulas(&f);
    if (!redo_all(&f))
        return NULL;
    name_what_is_held(&f);
    hold_transforms(&f);
    GHashTableIter names;
    gpointer name = NULL;
    for (g_hash_table_iter_init(&names, f.tainted); g_hash_table_iter_next(&names, &name, NULL);) {
        g_hash_table_add(result->summarised, name);
        if (!has(result->drawn, name) && !has(result->redone, name))
            g_hash_table_add(result->withheld, name);
    }
    clauses_spread(f.clauses, result->summarised, links_more_than_shape, NULL);
    return result;
}
