#include "sample/forward.h"

#include "graph/derive.h"
#include "runtime/base/hash.h"

#include <string.h>

/* A stretch of the derivation in which only the first node may be random. */
typedef struct {
    Derivation derivation;
    uint64_t key;
} Part;

struct Forward {
    const Part *parts;
    size_t count;
    bool draws;
    uint64_t seed;
};

static uint64_t node_key(const Graph *graph, uint32_t node)
{
    Slot slot = node_element(&graph->table, node, 0);
    const Variable *variable = graph_slot_variable(graph, slot);
    if (!variable)
        return slot;
    return hash_bytes(HASH_START, variable->name, strlen(variable->name)) + (slot - variable->first);
}

const Forward *forward_plan(Arena *arena, const Graph *graph, SlotList wanted, uint64_t seed)
{
    const Derivation *whole = derive_plan(arena, graph, wanted.slots, wanted.count);
    GArray *parts = arena_list(arena, sizeof(Part));
    for (const uint32_t *node = whole->nodes; node < whole->nodes + whole->node_count; node++) {
        bool draws = node_shape(&graph->table, *node)->kind == SHAPE_RANDOM;
        if (draws || parts->len == 0)
            g_array_append_vals(parts, &(Part){{graph, node, 0, draws}, draws ? node_key(graph, *node) : 0},
                                1);
        g_array_index(parts, Part, parts->len - 1).derivation.node_count++;
    }
    Forward forward = {
        .parts = (Part *)parts->data, .count = parts->len, .draws = whole->draws, .seed = seed};
    return arena_copy(arena, &forward, 1, sizeof forward);
}

void forward_run(const Forward *forward, uint32_t chain, uint64_t iteration, double *values, double *scratch)
{
    Rng rng = {0};
    uint64_t draw_key = 0;
    if (forward->draws) {
        rng = rng_stream(forward->seed, STREAM_FORWARD, chain, iteration);
        draw_key = rng_bits(&rng);
    }
    for (const Part *part = forward->parts; part < forward->parts + forward->count; part++) {
        if (part->derivation.draws)
            rng = rng_stream(draw_key, STREAM_FORWARD, part->key, 0);
        derive_run(&part->derivation, &rng, values, scratch);
    }
}
