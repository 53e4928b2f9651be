#include "graph/derive.h"

#include "graph/walk.h"
#include "runtime/base/scratch.h"
#include "runtime/math/linalg.h"

#include <math.h>
#include <string.h>

const Derivation *derive_plan(Arena *arena, const Graph *graph, const Slot *wanted, size_t count)
{
    const NodeTable *table = &graph->table;
    g_autofree bool *needed = g_new0(bool, table->node_count + 1);
    for (size_t k = 0; k < count; k++)
        if (graph->slot_node[wanted[k]] != NODE_NONE && graph->slot_kind[wanted[k]] != SLOT_OBSERVED)
            needed[graph->slot_node[wanted[k]]] = true;
    walk_mark_ancestors(graph, graph->live, needed);

    GArray *nodes = list_new(arena);
    bool draws = false;
    for (uint32_t node = 0; node < table->node_count; node++) {
        if (needed[node] && !graph->live[node]) {
            list_add(nodes, node);
            draws |= node_shape(table, node)->kind == SHAPE_RANDOM;
        }
    }
    return arena_copy(arena, &(Derivation){graph, list_items(nodes), nodes->len, draws}, 1,
                      sizeof(Derivation));
}

uint32_t derive_run(const Derivation *derivation, Rng *rng, double *values, double *scratch)
{
    const Graph *graph = derivation->graph;
    const NodeTable *table = &graph->table;
    uint32_t invalid = NODE_NONE;
    for (uint32_t k = 0; k < derivation->node_count; k++) {
        uint32_t node = derivation->nodes[k];
        if (node == graph->deviance_node)
            values[table->nodes[node].slot] = derive_deviance(graph, values, scratch);
        else if (node_shape(table, node)->kind != SHAPE_RANDOM)
            node_compute(table, node, values, scratch);
        else if (!node_draw(table, node, rng, values, scratch))
            invalid = MIN(invalid, node);
    }
    return invalid;
}

void derive_stored(const Graph *graph, double *values, double *scratch)
{
    for (uint32_t node = 0; node < graph->table.node_count; node++)
        if (graph->live[node] && node_shape(&graph->table, node)->kind != SHAPE_RANDOM)
            node_compute(&graph->table, node, values, scratch);
}

double derive_replicate(const Graph *graph, Slot slot, Rng *rng, double *values, double *scratch)
{
    if (graph->slot_kind[slot] != SLOT_OBSERVED)
        return values[slot];
    uint32_t node = graph->slot_node[slot], count = node_shape(&graph->table, node)->value_count;
    SCRATCH(kept, count);
    for (uint32_t k = 0; k < count; k++)
        kept[k] = values[node_element(&graph->table, node, k)];
    node_draw(&graph->table, node, rng, values, scratch);
    double drawn = values[slot];
    for (uint32_t k = 0; k < count; k++)
        values[node_element(&graph->table, node, k)] = kept[k];
    return drawn;
}

/* The observed part of a multivariate normal or t has that distribution too, with part of the covariance. */
static double log_marginal(const Shape *shape, const double *roots)
{
    size_t n = shape->size, m = 0;
    SCRATCH(covariance, n * n);
    SCRATCH(part, 2 * n * (n + 1) + 1);
    size_t *seen = g_new(size_t, n);
    for (size_t k = 0; k < n; k++)
        if (shape->code[shape->roots[k]].op == OP_DATA)
            seen[m++] = k;
    if (shape->dist->id == DIST_MNORM_VCOV)
        memcpy(covariance, roots + 2 * n, n * n * sizeof *roots);
    else
        linalg_inverse(covariance, roots + 2 * n, n);
    double *matrix = part + 2 * m, *block = matrix + m * m + 1;
    for (size_t j = 0; j < m; j++) {
        part[j] = roots[seen[j]];
        part[m + j] = roots[n + seen[j]];
        for (size_t i = 0; i < m; i++)
            block[i + j * m] = covariance[seen[i] + seen[j] * n];
    }
    g_free(seen);
    linalg_inverse(matrix, block, m);
    bool is_t = shape->dist->id == DIST_MT;
    matrix[m * m] = is_t ? roots[n * (n + 2)] : 0;
    return dist_log_density(dist_get(is_t ? DIST_MT : DIST_MNORM), part, part + m, m);
}

static bool has_marginal(const Shape *shape)
{
    DistId id = shape->dist->id;
    bool missing = false;
    for (uint32_t k = 0; k < shape->value_count; k++)
        missing |= shape->code[shape->roots[k]].op == OP_VAR;
    return missing && (id == DIST_MNORM || id == DIST_MNORM_VCOV || id == DIST_MT);
}

bool derive_is_outcome(const Graph *graph, uint32_t node)
{
    if (!graph->live[node] || node_shape(&graph->table, node)->bounds != BOUNDS_CENSORED)
        return graph->live[node] && graph_node_is_observed(graph, node);
    Slot slot = graph->table.nodes[node].slot;
    return graph->reader_start[slot + 1] - graph->reader_start[slot] == 1;
}

double derive_log_likelihood(const Graph *graph, uint32_t node, const double *values, double *scratch)
{
    const Shape *shape = node_shape(&graph->table, node);
    if (shape->bounds != BOUNDS_CENSORED && !has_marginal(shape))
        return node_log_density(&graph->table, node, values, scratch);
    const double *roots = node_roots(&graph->table, node, values, scratch),
                 *bounds = roots + shape_bounds_root(shape);
    if (shape->bounds == BOUNDS_CENSORED)
        return dist_log_mass(shape->dist, roots + 1, bounds[0], bounds[1]);
    return log_marginal(shape, roots);
}

double derive_deviance(const Graph *graph, const double *values, double *scratch)
{
    double sum = 0;
    for (uint32_t node = 0; node < graph->table.node_count; node++)
        if (derive_is_outcome(graph, node))
            sum += derive_log_likelihood(graph, node, values, scratch);
    return -2 * sum;
}
