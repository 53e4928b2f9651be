#include "tools/compare/posterior.h"

#include "graph/derive.h"
#include "sample/columns.h"

enum { MOST_NUMBERS = 1 << 26, LEAST_DRAWS = 1000 };

/* Takes the unknowns from the draws, and every other slot from `values`. */
static const Sample *read_sample(Arena *arena, const Graph *graph, const Draws *draws, SlotList sampled,
                                 double *values, Diags *diags)
{
    uint64_t rows = draws_rows(draws), most = MAX(MOST_NUMBERS / (sample_width(graph) + 1), LEAST_DRAWS);
    uint64_t stride = (rows * draws->chains + most - 1) / most;
    Sample *sample = sample_new(arena, graph, rows / stride * draws->chains, draws->chains);
    g_autofree double *scratch = g_new(double, graph->table.scratch_length);
    DrawsCursor cursor = draws_cursor(draws, (Indices){0, sampled.count});
    for (size_t state = 0; draws_next(&cursor, diags);) {
        if ((cursor.row + 1) % stride != 0)
            continue;
        for (size_t k = 0; k < sampled.count; k++)
            values[sampled.slots[k]] = cursor.values[k];
        derive_stored(graph, values, scratch);
        sample_set(sample, state++, values);
    }
    sample_finish(sample);
    return draws_cursor_end(&cursor) ? sample : NULL;
}

const Sample *posterior_of_run(Arena *arena, const Run *run, const Model *model, Diags *diags)
{
    enum { FEWEST_ROWS = 4 };
    if (draws_rows(run->unknowns) < FEWEST_ROWS) {
        diag_error(diags, SPAN_NONE, "the run %s has too few draws; `bcpc resume` adds more", run->path);
        return NULL;
    }
    const Graph *graph = model->graph;
    RunReader *reader = run_reader_new(run, model, (SlotList){0}, diags);
    if (!reader)
        return NULL;
    const Sample *sample = read_sample(arena, graph, run->unknowns, reader->sampled, reader->values, diags);
    run_reader_free(reader);
    return sample;
}

/* The graph in which the case's outcomes and own unknowns are not live; NULL if others need them. */
static const Graph *graph_without(Arena *arena, const Graph *graph, const Case *omitted)
{
    bool *live = arena_copy(arena, graph->live, graph->table.node_count, sizeof *live);
    const GArray *nodes = scope_nodes(arena, graph, case_scope(omitted));
    for (guint k = 0; k < nodes->len; k++)
        live[list_at(nodes, k)] = false;
    Graph without = walk_subgraph(arena, graph, live);
    for (Slot slot = 0; slot < graph->slot_count; slot++)
        if (walk_readers(&without, slot).count > 0 && !live[graph->slot_node[slot]])
            return NULL;
    return arena_copy(arena, &without, 1, sizeof without);
}

/* The unknowns among the usual monitors or, if there is none, all of them. */
static SlotList find_monitors(Arena *arena, const Model *model, const Graph *graph)
{
    SlotList usual = model_default_monitors(model);
    Slot *slots = ARENA_NEW(arena, Slot, usual.count);
    size_t count = 0;
    for (const Slot *slot = usual.slots; slot < usual.slots + usual.count; slot++)
        if (graph->slot_kind[*slot] == SLOT_UNKNOWN && graph->live[graph->slot_node[*slot]])
            slots[count++] = *slot;
    return count > 0 ? (SlotList){slots, count} : columns_sampled(arena, graph);
}

const Sample *posterior_without(Arena *arena, const Run *run, const Model *model, const Sample *full,
                                const Case *omitted, uint32_t threads)
{
    const Graph *graph = graph_without(arena, model->graph, omitted);
    if (!graph)
        return NULL;
    FitOptions options = fit_default_options();
    options.sampler = run->options.sampler;
    options.sampler.threads = threads;
    options.sampler.seed += 1 + list_at(omitted->outcomes, 0);
    options.thin = run->options.thin;
    g_autoptr(Diags) unheard = diags_new();
    Fit *fit = fit_new(graph, find_monitors(arena, model, graph), &options, unheard);
    const Sample *sample = NULL;
    if (fit && fit_start(fit, NULL, unheard) && fit_run(fit, unheard) == FIT_DONE && fit->verdict.converged) {
        double *values = arena_copy(arena, full->means, graph->slot_count, sizeof *values);
        sample = read_sample(arena, model->graph, fit->unknowns, fit->sampled, values, unheard);
    }
    fit_free(fit);
    return sample;
}
