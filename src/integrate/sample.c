#include "integrate/sample.h"

#include "graph/derive.h"
#include "stats/psis.h"

#include <math.h>

static bool is_held(const Graph *graph, Slot slot)
{
    return (graph->slot_kind[slot] == SLOT_UNKNOWN || graph->slot_kind[slot] == SLOT_STORED) &&
           graph->live[graph->slot_node[slot]] && isnan(graph->values[slot]);
}

size_t sample_width(const Graph *graph)
{
    size_t width = 0;
    for (Slot slot = 0; slot < graph->slot_count; slot++)
        width += is_held(graph, slot);
    return width;
}

Sample *sample_new(Arena *arena, const Graph *graph, size_t count, size_t chains)
{
    Sample sample = {.graph = graph,
                     .count = count,
                     .chains = chains,
                     .slots = ARENA_NEW(arena, Slot, sample_width(graph)),
                     .columns = ARENA_NEW(arena, double *, graph->slot_count),
                     .means = arena_copy(arena, graph->values, graph->slot_count, sizeof(double))};
    for (Slot slot = 0; slot < graph->slot_count; slot++) {
        if (is_held(graph, slot)) {
            sample.slots[sample.slot_count++] = slot;
            sample.columns[slot] = ARENA_NEW(arena, double, count + 1);
        }
    }
    return arena_copy(arena, &sample, 1, sizeof sample);
}

void sample_set(Sample *sample, size_t state, const double *values)
{
    for (size_t k = 0; k < sample->slot_count; k++)
        sample->columns[sample->slots[k]][state] = values[sample->slots[k]];
}

void sample_get(const Sample *sample, size_t state, double *values)
{
    for (size_t k = 0; k < sample->slot_count; k++)
        values[sample->slots[k]] = sample->columns[sample->slots[k]][state];
}

void sample_finish(Sample *sample)
{
    for (const Slot *slot = sample->slots; slot < sample->slots + sample->slot_count; slot++)
        sample->means[*slot] = series_mean((Series){sample->columns[*slot], sample->count, 1});
    g_autofree double *scratch = g_new(double, sample->graph->table.scratch_length);
    derive_stored(sample->graph, sample->means, scratch);
    sample_set(sample, sample->count, sample->means);
}

const Sample *sample_thinned(Arena *arena, const Sample *sample, size_t most)
{
    size_t length = sample->count / sample->chains, kept = MAX(most / sample->chains, 1);
    if (length <= kept)
        return sample;
    Sample *thin = sample_new(arena, sample->graph, kept * sample->chains, sample->chains);
    for (const Slot *slot = sample->slots; slot < sample->slots + sample->slot_count; slot++)
        for (size_t s = 0; s < thin->count; s++)
            thin->columns[*slot][s] = sample->columns[*slot][s * length / kept];
    sample_finish(thin);
    return thin;
}
