#include "front/bind/swap.h"

#include "diag/limits.h"
#include "front/bind/outcomes.h"
#include "runtime/math/dist/dist.h"
#include "syntax/print.h"
#include "syntax/rewrite.h"
#include "syntax/solve.h"

#include <math.h>
#include <string.h>

static bool links_in_force(const Use *use, const Clause *definer, const void *ignored)
{
    return use->kind == USE_VALUE && use->reader != ignored && !(definer && definer->replaced_by);
}

static bool links_in_model(const Use *use, G_GNUC_UNUSED const Clause *definer,
                           G_GNUC_UNUSED const void *context)
{
    return use->kind != USE_SHAPE && !use->reader->in_data && !clause_is_random(use->reader);
}

GHashTable *swap_unknown_names(const Layers *layers, const Catalog *catalog)
{
    const Clauses *clauses = layers->clauses;
    GHashTable *unknown = name_set_new(clauses->arena);
    for (guint k = 0; k < clauses->all->len; k++) {
        const Clause *clause = clauses->all->pdata[k];
        if (clause_is_random(clause) && !clause->in_data &&
            (layers_is_prior(layers, clause) || !outcomes_has_data(layers, catalog, clause_name(clause))))
            g_hash_table_add(unknown, clause_name(clause));
    }
    clauses_spread(clauses, unknown, links_in_model, NULL);
    return unknown;
}

const Clause *swap_replaced(const Clauses *clauses, const Clause *clause)
{
    const GPtrArray *definers = clauses_defining(clauses, clause_name(clause));
    for (guint k = definers->len; k-- > 0;) {
        const Clause *earlier = definers->pdata[k];
        if (earlier->source < clause->source &&
            ast_may_overlap(earlier->statement->target, clause->statement->target))
            return earlier;
    }
    return NULL;
}

typedef struct {
    Arena *arena;
    const char *from, *to;
    bool is_function;
} Renaming;

static const AstExpr *renamed(const Renaming *names, const AstExpr *expr)
{
    if (!expr)
        return NULL;
    AstExpr *copy = arena_copy(names->arena, expr, 1, sizeof *expr);
    const AstExpr **args = ARENA_NEW(names->arena, const AstExpr *, expr->arg_count);
    for (uint32_t k = 0; k < expr->arg_count; k++)
        args[k] = renamed(names, expr->args[k]);
    copy->args = args;
    copy->name = (names->is_function ? expr->kind == AST_CALL : ast_is_reference(expr)) &&
                         strcmp(expr->name, names->from) == 0
                     ? names->to
                     : expr->name;
    return copy;
}

static AstBlock renamed_block(const Renaming *names, AstBlock block)
{
    const AstStatement **statements = ARENA_NEW(names->arena, const AstStatement *, block.count);
    for (uint32_t k = 0; k < block.count; k++) {
        AstStatement *s = arena_copy(names->arena, block.statements[k], 1, sizeof *s);
        const AstExpr **parts[] = {&s->target,       &s->value,           &s->bounds.lower,
                                   &s->bounds.upper, &s->censoring.lower, &s->censoring.upper};
        for (size_t part = 0; part < G_N_ELEMENTS(parts); part++)
            *parts[part] = renamed(names, *parts[part]);
        s->body = renamed_block(names, s->body);
        statements[k] = s;
    }
    return (AstBlock){statements, block.count};
}

static AstModel *set_statements(const Swap *swap, Arena *arena, size_t source, AstBlock block)
{
    AstModel *option = arena_copy(arena, swap->options[source - 1], 1, sizeof *option);
    option->model = block;
    swap->options[source - 1] = option;
    return option;
}

static bool source_reads(const Clauses *clauses, size_t source, const char *name)
{
    for (guint k = 0; k < clauses->uses->len; k++) {
        const Use *use = clauses_use(clauses, k);
        if (use->reader->source == source && !use->reader->replaced_by && strcmp(use_name(use), name) == 0)
            return true;
    }

    return false;
}

/* A later prior that only defines an earlier one's helper means to replace it. One that reads it too has
 * happened on the same name. */
static bool separate_helper(const Swap *swap, const Layers *layers, const Clause *clause)
{
    const Clauses *clauses = layers->clauses;
    const char *name = clause_name(clause);
    const Clause *earlier = swap_replaced(clauses, clause);
    if (!earlier || !layers_is_prior(layers, clauses_defining(clauses, name)->pdata[0]) ||
        catalog_find(swap->catalog, name) || source_reads(clauses, 0, name) ||
        !source_reads(clauses, earlier->source, name) || !source_reads(clauses, clause->source, name))
        return false;
    Renaming names = {clauses->arena, name, name, false};
    for (unsigned k = 2;
         clauses_defining(clauses, names.to)->len > 0 || catalog_find(swap->catalog, names.to); k++)
        names.to = arena_printf(clauses->arena, "%s.%u", name, k);
    diag_remark(swap->diags, clause->statement->target->span,
                "an earlier --prior has a %s of its own, so this one is called %s", name, names.to);
    set_statements(swap, clauses->arena, clause->source,
                   renamed_block(&names, swap->options[clause->source - 1]->model));
    return true;
}

/* Likewise a function that a prior both defines and calls is its own. */
static bool separate_function(const Swap *swap, const Layers *layers, const Clause *clause)
{
    Arena *arena = layers->clauses->arena;
    const AstModel *option = swap->options[clause->source - 1], *all = layers->tree;
    for (uint32_t f = 0; f < option->function_count; f++) {
        const char *name = option->functions[f]->name;
        uint32_t namesakes = 0;
        for (uint32_t k = 0; k < all->function_count; k++)
            namesakes += strcmp(all->functions[k]->name, name) == 0;
        if (namesakes < 2 || !ast_find_call(clause->statement->value, name, AST_ANY_COUNT))
            continue;
        Renaming names = {arena, name,
                          arena_printf(arena, "%s.of.prior.%zu", name, clause->source - layers->set_count),
                          true};
        const AstFunction **functions = ARENA_NEW(arena, const AstFunction *, option->function_count);
        for (uint32_t k = 0; k < option->function_count; k++) {
            AstFunction *own = arena_copy(arena, option->functions[k], 1, sizeof *own);
            own->name = k == f ? names.to : own->name;
            own->body = renamed(&names, own->body);
            functions[k] = own;
        }
        set_statements(swap, arena, clause->source, renamed_block(&names, option->model))->functions =
            functions;
        return true;
    }
    return false;
}

static bool is_never_negative(const AstStatement *statement)
{
    const AstExpr *call = statement->value, *least = statement->bounds.lower;
    if (least && least->kind == AST_NUMBER && least->number >= 0)
        return true;
    const Dist *dist = dist_find(call->name);
    double parameters[DIST_MAX_PARAMS], lower = NAN, upper = NAN;
    for (uint32_t k = 0; k < DIST_MAX_PARAMS; k++) {
        const AstExpr *given = k < call->arg_count ? call->args[k] : NULL;
        parameters[k] = given && given->kind == AST_NUMBER && !given->label ? given->number : NAN;
    }
    if (dist && dist->log_tail)
        dist->support(parameters, 1, &lower, &upper);
    return lower >= 0;
}

/* As far as its distributions go; a formula is taken on trust. */
static bool name_is_never_negative(const Clauses *clauses, const char *name)
{
    const GPtrArray *definers = clauses_defining(clauses, name);
    bool positive = true;
    for (guint k = 0; k < definers->len; k++) {
        const Clause *definer = definers->pdata[k];
        positive &= !clause_is_random(definer) || is_never_negative(definer->statement);
    }
    return positive;
}

/* The one unknown that a formula reads, if it reads another element of it on each pass of its loops. */
static const AstExpr *only_unknown(const Clause *formula, GHashTable *unknown)
{
    const AstExpr *found = NULL;
    for (guint k = 0; k < formula->uses->len; k++) {
        const Use *use = clause_use(formula, k);
        if (use->kind == USE_SHAPE || !g_hash_table_contains(unknown, use_name(use)))
            continue;
        if (found && !ast_same(found, use->reference))
            return NULL;
        found = use->reference;
    }
    for (uint32_t d = 0; found && d < formula->depth; d++) {
        bool moves = false;
        for (uint32_t k = 0; k < found->arg_count; k++)
            moves |= ast_same(found->args[k], formula->loops[d]->target);
        found = moves ? found : NULL;
    }
    return found;
}

/* A solution of the formula `old`, for just the elements that `new` takes from it. */
static const AstStatement *for_elements_of(Arena *arena, const AstStatement *solved, const Clause *old,
                                           const Clause *new)
{
    const AstExpr *own = old->statement->target, *given = new->statement->target;
    /* A loop to length(tau) could not define tau. */
    if (given->arg_count == 0 ||
        (new->depth == 1 && old->depth == 1 && clause_reads(new, solved->target->name)))
        return clause_in_loops(arena, old, solved);
    if (own->arg_count != given->arg_count)
        return NULL;
    const AstExpr *from[LIMIT_RANK], *to[LIMIT_RANK];
    size_t count = 0;
    for (uint32_t k = 0; k < given->arg_count; k++) {
        bool is_counter = own->args[k]->kind == AST_NAME && clause_has_counter(old, own->args[k]);
        if (!(is_counter || ast_same(own->args[k], given->args[k]) ||
              (ast_is_slice(own->args[k]) && ast_is_slice(given->args[k]))))
            return NULL;
        if (is_counter) {
            from[count] = own->args[k];
            to[count++] = given->args[k];
        }
    }
    AstStatement *statement = arena_copy(arena, solved, 1, sizeof *solved);
    statement->target = rewrite_all(arena, solved->target, from, to, count);
    statement->value = rewrite_all(arena, solved->value, from, to, count);
    return clause_in_loops(arena, new, statement);
}

static const AstStatement *innermost(const AstStatement *statement)
{
    return statement->kind == AST_LOOP ? innermost(statement->body.statements[0]) : statement;
}

/* A prior on a mere copy, where both still bear on the data, frees the one from the other. */
static bool turn_round(const Swap *swap, const Layers *layers, const Clause *clause, GHashTable *unknown)
{
    const Clauses *clauses = layers->clauses;
    Arena *arena = clauses->arena;
    const Clause *old = swap_replaced(clauses, clause);
    const AstExpr *behind =
        old && !old->in_data && !clause_is_random(old) ? only_unknown(old, unknown) : NULL;
    Solution solution =
        behind ? solve_formula(arena, old->statement, behind, false, clause->statement->span) : (Solution){0};
    const AstStatement *added =
        solution.statement ? for_elements_of(arena, solution.statement, old, clause) : NULL;
    if (!added || clauses_define(clauses, NULL, behind = innermost(added)->target, clause->source))
        return false;
    GPtrArray *outcomes = outcomes_or_terminal(layers, swap->catalog, swap->wanted),
              *own = arena_pointers(arena);
    g_ptr_array_add(own, (void *)clause);
    GHashTable *informed = clauses_upstream(clauses, outcomes, links_in_force, old);
    bool behind_informed = clauses_define(clauses, informed, behind, 0);
    bool is_copy = ast_is_reference(old->statement->value) && !old->statement->link;
    if ((is_copy && behind_informed && g_hash_table_contains(informed, clause)) ||
        clauses_define(clauses, clauses_upstream(clauses, own, links_in_force, old), behind, 0))
        return false;
    if (solution.for_positive && ((clause_is_random(clause) && !is_never_negative(clause->statement)) ||
                                  (behind_informed && !name_is_never_negative(clauses, behind->name))))
        return false;
    diag_remark(swap->diags, clause->statement->target->span,
                "this takes the place of the prior behind it: %s",
                ast_statement_text(arena, innermost(added)));
    AstBlock block = swap->options[clause->source - 1]->model;
    GArray *all = g_array_append_vals(arena_list(arena, sizeof added), block.statements, block.count);
    g_array_append_val(all, added);
    set_statements(swap, arena, clause->source, (AstBlock){(const AstStatement *const *)all->data, all->len});
    return true;
}

bool swap_complete(const Swap *swap, const Layers *layers)
{
    const GPtrArray *all = layers->clauses->all;
    GHashTable *unknown = NULL;
    for (guint k = 0; k < all->len; k++) {
        const Clause *clause = all->pdata[k];
        if (!layers_is_prior(layers, clause) || clause->source <= swap->first)
            continue;
        unknown = unknown ? unknown : swap_unknown_names(layers, swap->catalog);
        if (separate_function(swap, layers, clause) || separate_helper(swap, layers, clause) ||
            (!clause->in_data && !clause->replaced_by && turn_round(swap, layers, clause, unknown)))
            return true;
    }
    return false;
}
