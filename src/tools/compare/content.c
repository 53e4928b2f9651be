#include "tools/compare/content.h"

#include "graph/support.h"
#include "integrate/scope.h"

#include <math.h>

enum { ROLE_VALUE, ROLE_LOWER, ROLE_UPPER, ROLE_TIE };

uint64_t content_mix(uint64_t a, uint64_t b)
{
    Rng rng = rng_stream(0, STREAM_DATA, a, b);
    return rng_bits(&rng);
}

uint64_t content_number(double number, uint64_t role)
{
    int exponent = 0;
    double digits = isfinite(number) ? frexpf((float)number, &exponent) * 0x1p24 : 0x1p25;
    return content_mix((uint64_t)(int64_t)digits, (uint64_t)exponent << 8 | role);
}

/* The node that a dinterval constrains; NODE_NONE if that is a formula or data. */
static uint32_t constrained_node(const Graph *graph, uint32_t node)
{
    Slot slot = support_root_slot(graph, node, 1);
    return slot != SLOT_NONE && graph->slot_kind[slot] == SLOT_UNKNOWN ? graph->slot_node[slot] : NODE_NONE;
}

const double *content_categories(Arena *arena, const Graph *graph)
{
    double *categories = ARENA_NEW(arena, double, graph->table.node_count);
    const bool *seen = scope_observed_variables(arena, graph);
    for (uint32_t node = 0; node < graph->table.node_count; node++) {
        categories[node] = NAN;
        const Shape *shape = node_shape(&graph->table, node);
        Slot slot = graph->table.nodes[node].slot;
        if (shape->kind != SHAPE_RANDOM || !dist_cuts(shape->dist) || !graph_slot_variable(graph, slot))
            continue;
        uint32_t latent = constrained_node(graph, node);
        if (latent == NODE_NONE)
            categories[node] = graph->values[slot];
        else if (!seen[graph_statement(graph, latent)->variable])
            categories[graph->live[node] ? node : latent] = graph->values[slot];
    }
    return categories;
}

static Content interval_content(double lower, double upper, double category)
{
    uint64_t ends = (isfinite(lower) ? content_number(lower, ROLE_LOWER) : 0) +
                    (isfinite(upper) ? content_number(upper, ROLE_UPPER) : 0);
    return (Content){{ends, isnan(category) ? ends : content_number(category, ROLE_VALUE)}, 0, 1};
}

static bool has_fixed_cuts(const Shape *shape)
{
    bool fixed = dist_cuts(shape->dist);
    for (uint32_t k = 0; fixed && k < shape->size; k++)
        fixed = shape_root_is_constant(shape, 2 + k);
    return fixed;
}

static Content censored_content(const Graph *graph, uint32_t node, double category)
{
    const Shape *shape = node_shape(&graph->table, node);
    g_autofree double *scratch = g_new(double, graph->table.scratch_length);
    const double *roots = node_roots(&graph->table, node, graph->values, scratch);
    if (shape->bounds == BOUNDS_CENSORED)
        return interval_content(roots[shape_bounds_root(shape)], roots[shape_bounds_root(shape) + 1],
                                category);
    uint32_t below = (uint32_t)*roots, latent = constrained_node(graph, node);
    double lower = below > 0 ? roots[1 + below] : -INFINITY;
    bool discrete = latent != NODE_NONE && node_shape(&graph->table, latent)->dist->discrete;
    return interval_content(discrete ? floor(lower) + 1 : lower,
                            below < shape->size ? roots[2 + below] : INFINITY, category);
}

Content content_of(const Graph *graph, const double *categories, uint32_t node)
{
    const Shape *shape = node_shape(&graph->table, node);
    if (shape->bounds == BOUNDS_CENSORED || has_fixed_cuts(shape))
        return censored_content(graph, node, categories[node]);
    uint64_t values = 0;
    uint32_t size = 0;
    for (uint32_t k = 0; k < shape->value_count; k++) {
        Slot slot = node_element(&graph->table, node, k);
        if (graph->slot_kind[slot] == SLOT_OBSERVED) {
            values += content_number(graph->values[slot], ROLE_VALUE);
            size++;
        }
    }
    /* Tied values have a density in fewer dimensions than free ones. */
    const Dist *dist = shape->dist;
    uint64_t tie = dist->tie == TIE_NONE ? 0 : content_number(dist->tie, ROLE_TIE);
    bool is_density = !dist->discrete && !dist->observable && !dist->listed;
    return (Content){{values, values}, is_density ? values + tie : 0, size};
}

Content content_joined(Content a, Content b)
{
    for (Coding coding = 0; coding < CODING_COUNT; coding++)
        a.values[coding] += b.values[coding];
    a.densities += b.densities;
    a.size += b.size;
    return a;
}
