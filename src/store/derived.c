#include "store/derived.h"

enum { DERIVED_MEMORY = 32 << 20 };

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

const bool *derived_find_stored(const Run *run, const Model *model, SlotList wanted, Diags *diags)
{
    SlotList monitors;
    if (!run_monitors(run, model, &monitors, diags))
        return NULL;
    const bool *known = known_slots(model->arena, model->graph, monitors);
    bool *stored = ARENA_NEW(model->arena, bool, wanted.count + 1);
    for (size_t k = 0; k < wanted.count; k++)
        stored[k] = !known[wanted.slots[k]];
    return stored;
}

Draws *derived_draws(const Run *run, const Model *model, SlotList wanted, bool from_stored, Diags *diags)
{
    const Draws *source = from_stored ? run->unknowns : run->monitored;
    Draws *draws = draws_new(source->chains, wanted.count, source->stride);
    draws_spill_to_temporary(draws, DERIVED_MEMORY);
    SlotList monitors;
    bool ok = from_stored ? derive_from_stored(run, model, wanted, draws, diags)
                          : run_monitors(run, model, &monitors, diags) &&
                                derive_from_monitored(run, model, monitors, wanted, draws, diags);
    if (ok && draws_check(draws, diags))
        return draws;
    draws_free(draws);
    return NULL;
}

/* Each chain as a run of its own. */
static bool summarise_chains(const Draws *draws, Summarising how, Statistics *out, Diags *diags)
{
    bool ok = true;
    for (uint32_t chain = 0; ok && chain < draws->chains; chain++) {
        Draws *one = draws_new(1, draws->width, draws->stride);
        draws_spill_to_temporary(one, DERIVED_MEMORY);
        for (uint64_t row = 0; ok && row < draws_rows(draws); row++)
            ok = draws_read(draws, chain, (Indices){row, 1}, (Indices){0, draws->width}, draws_add(one, 0),
                            diags);
        ok = ok && draws_check(one, diags) &&
             summarise_draws(one, (Indices){0, draws->width}, how, out + chain * draws->width, diags);
        draws_free(one);
    }
    return ok;
}

const Statistics *derived_summarise(const Run *run, const Model *model, SlotList wanted, Summarising how,
                                    bool by_chain, Diags *diags)
{
    const bool *from_stored = derived_find_stored(run, model, wanted, diags);
    size_t groups = by_chain ? run->monitored->chains : 1;
    Slot *slots = ARENA_NEW(model->arena, Slot, wanted.count);
    Statistics *found = ARENA_NEW(model->arena, Statistics, groups * wanted.count),
               *out = ARENA_NEW(model->arena, Statistics, groups * wanted.count + 1);
    bool ok = from_stored != NULL;
    for (int stored = 0; ok && stored <= 1; stored++) {
        SlotList part = {slots, 0};
        for (size_t k = 0; k < wanted.count; k++)
            if (from_stored[k] == stored)
                slots[part.count++] = wanted.slots[k];
        if (part.count == 0)
            continue;
        Draws *draws = derived_draws(run, model, part, stored, diags);
        ok = draws && (by_chain ? summarise_chains(draws, how, found, diags)
                                : summarise_draws(draws, (Indices){0, part.count}, how, found, diags));
        draws_free(draws);
        for (size_t k = 0, next = 0; k < groups * wanted.count; k++)
            if (from_stored[k % wanted.count] == stored)
                out[k] = found[next++];
    }
    return ok ? out : NULL;
}
