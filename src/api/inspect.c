/* What a job in steps can tell of its model and its chains, beside their draws. */
#include "api/inputs.h"
#include "api/steps.h"
#include "front/bind/layers.h"
#include "syntax/parse.h"
#include "syntax/rewrite.h"

typedef struct {
    Arena *arena;
    GPtrArray *names, *counters;
} Namer;

static void add_names(const Namer *namer, const AstExpr *expr)
{
    const GPtrArray *references = expr ? ast_references(namer->arena, expr) : NULL;
    for (guint k = 0; references && k < references->len; k++) {
        char *name = (char *)((const AstExpr *)references->pdata[k])->name;
        if (!g_ptr_array_find_with_equal_func(namer->counters, name, g_str_equal, NULL) &&
            !g_ptr_array_find_with_equal_func(namer->names, name, g_str_equal, NULL))
            g_ptr_array_add(namer->names, name);
    }
}

static void add_block(const Namer *namer, AstBlock block)
{
    for (uint32_t k = 0; k < block.count; k++) {
        const AstStatement *s = block.statements[k];
        const AstExpr *parts[] = {s->kind == AST_LOOP ? NULL : s->target,
                                  s->value,
                                  s->bounds.lower,
                                  s->bounds.upper,
                                  s->censoring.lower,
                                  s->censoring.upper};
        for (size_t p = 0; p < G_N_ELEMENTS(parts); p++)
            add_names(namer, parts[p]);
        if (s->kind != AST_LOOP)
            continue;
        g_ptr_array_add(namer->counters, (char *)s->target->name);
        add_block(namer, s->body);
        g_ptr_array_set_size(namer->counters, (gint)namer->counters->len - 1);
    }
}

bcpc_status bcpc_names(bcpc_job *job, const char *const **names)
{
    if (!steps_are_between(job, PHASE_NEW, PHASE_NEW, __func__) || !options_close(job))
        return job_return(job, BCPC_MISUSE);
    const Source *text = inputs_model(job, job->operands[0]);
    const AstModel *tree = text ? parse_model(job->arena, text, job->diags) : NULL;
    if (!tree)
        return job_return(job, BCPC_FAULT);
    Namer namer = {job->arena, arena_pointers(job->arena), arena_pointers(job->arena)};
    for (uint32_t k = 0; k < tree->declaration_count; k++)
        add_names(&namer, tree->declarations[k]);
    add_block(&namer, tree->data);
    add_block(&namer, tree->model);
    g_ptr_array_add(namer.names, NULL);
    *names = (const char *const *)namer.names->pdata;
    return job_return(job, BCPC_OK);
}

static void add_array(Arena *arena, GArray *arrays, bcpc_array array, const uint32_t *dims)
{
    size_t *wide = ARENA_NEW(arena, size_t, array.rank);
    for (size_t d = 0; d < array.rank; d++)
        wide[d] = dims[d];
    array.dims = wide;
    g_array_append_val(arrays, array);
}

static const Table *moves_table(Arena *arena, const MoveList *list)
{
    static const char *const headings[] = {"move", "method", "node", NULL};
    Table *table = table_new(arena, headings);
    for (uint32_t m = 0; m < list->count; m++)
        for (uint32_t k = 0; k < list->moves[m].moved.count; k++) {
            table_add_number(table, m + 1, 1);
            table_add_text(table, method_traits(list->moves[m].method)->name);
            table_add_text(table, graph_slot_name(list->graph, arena, list->moves[m].moved.slots[k]));
        }
    return table;
}

static void find_unknowns(Steps *steps)
{
    const Model *model = steps->fitting.model;
    if (steps->forward)
        return;
    steps->unknowns = inputs_every_unknown(model);
    steps->forward =
        forward_plan(model->arena, model->graph, steps->unknowns, steps->fitting.options.sampler.seed);
}

bcpc_status bcpc_describe(bcpc_job *job, bcpc_outline *outline)
{
    if (!steps_are_between(job, PHASE_COMPILED, PHASE_STARTED, __func__))
        return job_return(job, BCPC_MISUSE);
    Steps *steps = job->steps;
    const Model *model = steps->fitting.model;
    Arena *arena = model->arena;
    GArray *variables = arena_list(arena, sizeof(bcpc_array)),
           *computed = arena_list(arena, sizeof(bcpc_array));
    for (uint32_t k = 0; k < model->graph->variable_count; k++) {
        const Variable *variable = &model->graph->variables[k];
        add_array(arena, variables, (bcpc_array){variable->name, .rank = variable->rank}, variable->dims);
    }
    for (guint k = 0; k < model->catalog->givens->len; k++) {
        const Given *given = model->catalog->givens->pdata[k];
        if (given->computed && given->array.values && !given->array.fault)
            add_array(arena, computed,
                      (bcpc_array){given->name, given->array.rank, .numbers = given->array.values},
                      given->array.dims);
    }
    find_unknowns(steps);
    *outline = (bcpc_outline){variables->len,
                              computed->len,
                              steps->unknowns.count,
                              (const bcpc_array *)variables->data,
                              (const bcpc_array *)computed->data,
                              steps->unknowns.slots,
                              moves_table(arena, sampler_plan(steps->fitting.fit->sampler)->list)};
    return BCPC_OK;
}

bcpc_status bcpc_state(bcpc_job *job, size_t chain, double *out)
{
    if (!steps_are_between(job, PHASE_STARTED, PHASE_STARTED, __func__) ||
        !steps_require(job, chain < bcpc_recorded(job).chains, __func__, "one of the chains, counted from 0"))
        return job_return(job, BCPC_MISUSE);
    Steps *steps = job->steps;
    Fit *fit = steps->fitting.fit;
    find_unknowns(steps);
    double *values = sampler_values(fit->sampler, (uint32_t)chain);
    forward_run(steps->forward, (uint32_t)chain, bcpc_recorded(job).iterations, values, fit->scratch[chain]);
    for (size_t k = 0; k < steps->unknowns.count; k++)
        out[k] = values[steps->unknowns.slots[k]];
    return BCPC_OK;
}

bcpc_status bcpc_begin_scores(bcpc_job *job)
{
    if (!steps_are_between(job, PHASE_STARTED, PHASE_STARTED, __func__))
        return job_return(job, BCPC_MISUSE);
    const Fit *fit = job->steps->fitting.fit;
    penalty_free(job->steps->penalty);
    job->steps->penalty = penalty_new(fit->graph, fit->options.sampler.chains,
                                      rng_stream(fit->options.sampler.seed, STREAM_PENALTY, 0, fit->sweeps));
    return BCPC_OK;
}

bcpc_status bcpc_end_scores(bcpc_job *job, const Table **outcomes, const Table **iterations)
{
    static const char *const by_outcome[] = {"node", "deviance", "pD", "popt", "WAIC", NULL};
    static const char *const by_iteration[] = {"pD", NULL};
    if (!steps_require(job, job->steps && job->steps->penalty, __func__,
                       "bcpc_begin_scores to have succeeded"))
        return job_return(job, BCPC_MISUSE);
    Penalty *penalty = g_steal_pointer(&job->steps->penalty);
    Arena *arena = steps_new_summary(job->steps);
    Table *nodes = table_new(arena, by_outcome), *totals = table_new(arena, by_iteration);
    for (guint k = 0; k < penalty->outcomes->len; k++) {
        OutcomeScore score = penalty_score(penalty, k);
        table_add_text(nodes, graph_node_name(penalty->graph, arena, score.node));
        TABLE_ADD_NUMBERS(nodes, 0.001, score.deviance, score.p_d, score.p_opt, score.p_waic);
    }
    table_add_numbers(totals, (const double *)penalty->totals->data, penalty->totals->len, 0.001);
    penalty_free(penalty);
    *outcomes = nodes;
    *iterations = totals;
    return BCPC_OK;
}
