#include "output/summary.h"

#include "output/export.h"
#include "sample/summarise.h"

#include <math.h>

enum { DERIVED_MEMORY = 32 << 20 };

Table *summary_table(Arena *arena, const char *const *names, const Statistics *statistics, size_t count)
{
    static const char *const headings[] = {"variable",  "mean",     "sd",       "q2.5", "median", "q97.5",
                                           "mcse_mean", "ess_bulk", "ess_tail", "rhat", NULL};
    Table *table = table_new(arena, headings);
    for (size_t k = 0; k < count; k++) {
        const Statistics *s = &statistics[k];
        /* Three digits of the spread. A heavy tail can make the sd far larger than the interval. */
        double step = s->sd / 100, interval = (s->upper - s->lower) / 100;
        double quantile_step = interval > 0 ? fmin(step, interval) : step;
        table_add_text(table, names[k]);
        TABLE_ADD_NUMBERS(table, step, s->mean, s->sd);
        TABLE_ADD_NUMBERS(table, quantile_step, s->lower, s->median, s->upper);
        table_add_number(table, s->mcse_mean, s->mcse_mean / 10);
        table_add_number(table, s->ess_bulk, 1);
        table_add_number(table, s->ess_tail, 1);
        table_add_number(table, s->rhat, 0.001);
    }
    return table;
}

bool summary_write_results(const Fit *fit, const Directory *folder, StopFlag stop, Diags *diags)
{
    Output output;
    if (!directory_output(folder, FOLDER_SUMMARY, &output, diags))
        return false;
    table_print(summary_table(fit->arena, fit->names, fit->statistics, fit->monitors.count), FORMAT_CSV,
                output.stream);
    NamedDraws named = {fit->monitored, fit->names, fit->statistics};
    return output_close(&output, true, diags) && directory_output(folder, FOLDER_DRAWS, &output, diags) &&
           output_close(&output, export_csv(&named, output.stream, stop, diags), diags);
}

static bool *mark_slots(Arena *arena, const Graph *graph, SlotList slots)
{
    bool *marked = ARENA_NEW(arena, bool, graph->slot_count);
    for (size_t k = 0; k < slots.count; k++)
        marked[slots.slots[k]] = true;
    return marked;
}

/* The slots that are fixed, monitored, or computed from such slots alone. */
static const bool *known_slots(Arena *arena, const Graph *graph, SlotList monitors)
{
    bool *known = mark_slots(arena, graph, monitors);
    for (Slot slot = 0; slot < graph->slot_count; slot++)
        if (graph->slot_kind[slot] == SLOT_CONSTANT || graph->slot_kind[slot] == SLOT_OBSERVED)
            known[slot] = true;
    const NodeTable *table = &graph->table;
    for (uint32_t node = 0; node < table->node_count; node++) {
        const Shape *shape = node_shape(table, node);
        bool follows = shape->kind != SHAPE_RANDOM && node != graph->deviance_node;
        for (uint32_t h = 0; follows && h < shape->hole_count; h++)
            follows = known[node_row(table, node)[h]];
        for (uint32_t k = 0; follows && k < shape->value_count; k++)
            known[node_element(table, node, k)] = true;
    }
    return known;
}

/* The nodes that lead from the monitors to the wanted slots, children first. */
static const GArray *nodes_between(Arena *arena, const Graph *graph, SlotList monitors, SlotList wanted)
{
    const NodeTable *table = &graph->table;
    const bool *monitored = mark_slots(arena, graph, monitors);
    bool *needed = mark_slots(arena, graph, wanted);
    GArray *nodes = arena_list(arena, sizeof(uint32_t));
    for (uint32_t node = table->node_count; node-- > 0;) {
        const Shape *shape = node_shape(table, node);
        bool compute = false;
        for (uint32_t k = 0; shape->kind != SHAPE_RANDOM && k < shape->value_count; k++) {
            Slot slot = node_element(table, node, k);
            compute = compute || (needed[slot] && !monitored[slot]);
        }
        if (!compute)
            continue;
        g_array_append_val(nodes, node);
        for (uint32_t h = 0; h < shape->hole_count; h++)
            needed[node_row(table, node)[h]] = true;
    }
    return nodes;
}

static bool derive_from_monitored(const Run *run, const Model *model, SlotList monitors, SlotList wanted,
                                  Draws *out, Diags *diags)
{
    const Graph *graph = model->graph;
    const GArray *nodes = nodes_between(model->arena, graph, monitors, wanted);
    double *values = arena_copy(model->arena, graph->values, graph->slot_count, sizeof(double));
    double *scratch = ARENA_NEW(model->arena, double, graph->table.scratch_length);
    DrawsCursor cursor = draws_cursor(run->monitored, (Indices){0, monitors.count});
    while (draws_next(&cursor, diags)) {
        for (size_t k = 0; k < monitors.count; k++)
            values[monitors.slots[k]] = cursor.values[k];
        for (size_t k = nodes->len; k-- > 0;)
            node_compute(&graph->table, g_array_index(nodes, uint32_t, k), values, scratch);
        draws_add_slots(out, cursor.chain, wanted.slots, values);
    }
    return draws_cursor_end(&cursor);
}

static bool derive_from_stored(const Run *run, const Model *model, SlotList wanted, Draws *out, Diags *diags)
{
    RunReader *reader = run_reader_new(run, model, wanted, diags);
    if (!reader)
        return false;
    while (run_reader_next(reader, diags))
        draws_add_slots(out, reader->chain, wanted.slots, reader->values);
    return run_reader_free(reader);
}

bool summary_of_slots(const Run *run, const Model *model, SlotList wanted, uint32_t threads, Statistics *out,
                      bool *from_stored, Diags *diags)
{
    SlotList monitors;
    if (!run_monitors(run, model, &monitors, diags))
        return false;
    const bool *known = known_slots(model->arena, model->graph, monitors);
    for (size_t k = 0; k < wanted.count; k++)
        from_stored[k] = !known[wanted.slots[k]];
    Slot *slots = ARENA_NEW(model->arena, Slot, wanted.count);
    Statistics *statistics = ARENA_NEW(model->arena, Statistics, wanted.count);
    bool ok = true;
    for (int stored = 0; ok && stored <= 1; stored++) {
        SlotList part = {slots, 0};
        for (size_t k = 0; k < wanted.count; k++)
            if (from_stored[k] == stored)
                slots[part.count++] = wanted.slots[k];
        if (part.count == 0)
            continue;
        const Draws *source = stored ? run->unknowns : run->monitored;
        Draws *draws = draws_new(source->chains, part.count, source->stride);
        draws_spill_to_temporary(draws, DERIVED_MEMORY);
        ok = (stored ? derive_from_stored(run, model, part, draws, diags)
                     : derive_from_monitored(run, model, monitors, part, draws, diags)) &&
             draws_check(draws, diags) &&
             summarise_draws(draws, (Indices){0, part.count}, threads, NULL, statistics, diags);
        draws_free(draws);
        for (size_t k = 0, next = 0; k < wanted.count; k++)
            if (from_stored[k] == stored)
                out[k] = statistics[next++];
    }
    return ok;
}
