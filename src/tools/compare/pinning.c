/* At a few draws, each unknown that is discrete or bounds a support is moved over a grid. That gives its
 * distribution given all the other unknowns, with and without each case. */
#include "tools/compare/pinning.h"

#include "graph/derive.h"
#include "integrate/coordinates.h"
#include "integrate/lattice.h"
#include "integrate/summation.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

enum { PROBES = 16, GRID = 64, FEW_READERS = 32 };

/* A case pins an unknown if this share of the mass without it lies where a draw's weight would be this large.
 */
static const double LEAST_SHARE = 0.002, LARGE_WEIGHT = 20;

/* A log density, with its factors of 0 counted apart so that they can be taken out again. */
typedef struct {
    double sum;
    uint32_t zeros;
} Product;

typedef struct {
    Arena *lasting;
    const Sample *posterior;
    GArray *cases;
    const uint32_t *owners;
    double *values, *scratch;
} Prober;

/* Marks the unknowns that move an end of an outcome's support. A case with unknowns of its own would be held
 * by their draws, and not by what it observes. */
static void mark_bounding(const Prober *p, uint32_t node, bool *bounding)
{
    const Graph *graph = p->posterior->graph;
    const Shape *shape = node_shape(&graph->table, node);
    const Dist *dist = shape->dist;
    if ((!dist->support_params && !dist->observable && shape->bounds == BOUNDS_NONE) ||
        dist->rank != RANK_SCALAR || p->owners[node] == NODE_NONE ||
        case_at(p->cases, p->owners[node])->unknowns->len > 0)
        return;
    g_autofree bool *bounds = g_new0(bool, shape->length);
    for (uint32_t r = 1; r < shape->root_count; r++)
        bounds[shape->roots[r]] |= dist->observable || r >= shape_bounds_root(shape) ||
                                   (r <= dist->param_count && dist->support_params >> (r - 1) & 1);
    for (uint32_t i = shape->length; i-- > 0;) {
        const Instr *instr = &shape->code[i];
        for (unsigned k = 0; bounds[i] && k < op_arity(instr->op); k++)
            bounds[instr->arg[k]] = true;
        if (bounds[i] && instr->op == OP_VAR)
            bounding[node_row(&graph->table, node)[instr->index]] = true;
    }
}

/* All its values if they are few; else the range of its draws, and as much again on each side. */
static size_t fill_grid(const Sample *posterior, Slot slot, double *grid)
{
    const Graph *graph = posterior->graph;
    bool discrete = graph_slot_shape(graph, slot)->dist->discrete;
    Range ends = support_range(graph, slot);
    if (summation_count_values(graph, slot) > GRID) {
        double least = 0, most = 0;
        gsl_stats_minmax(&least, &most, posterior->columns[slot], 1, posterior->count);
        double reach = most - least + (discrete ? 8 : 0);
        ends = (Range){fmax(ends.lower, least - reach), fmin(ends.upper, most + reach)};
    }
    double step = (ends.upper - ends.lower) / (GRID - 1);
    step = discrete ? fmax(ceil(step), 1) : step;
    size_t count = 0;
    for (; count < GRID && ends.lower + (double)count * step <= ends.upper; count++)
        grid[count] = ends.lower + (double)count * step;
    return count;
}

static void multiply(Product *product, double log_factor)
{
    product->sum += isfinite(log_factor) ? log_factor : 0;
    product->zeros += !isfinite(log_factor);
}

static double log_without(Product all, Product part)
{
    return all.zeros > part.zeros ? -INFINITY : all.sum - part.sum;
}

/* The mass that lies, without one part, where the weights are large. */
static double unseen_share(const Product *all, const Product *part, size_t count)
{
    LogSum with = {-INFINITY, 0}, without = with;
    for (size_t g = 0; g < count; g++) {
        log_sum_add(&with, log_without(all[g], (Product){0}));
        log_sum_add(&without, log_without(all[g], part[g]));
    }
    double seen = log_sum_total(with), total = log_sum_total(without), share = 0;
    for (size_t g = 0; g < count; g++) {
        double left_out = log_without(all[g], part[g]) - total;
        if (left_out > log_without(all[g], (Product){0}) - seen + log(LARGE_WEIGHT))
            share += exp(left_out);
    }
    return share;
}

static void pin(const Prober *p, uint32_t number, Slot slot)
{
    Case *one = &g_array_index(p->cases, Case, number);
    one->pinned = one->pinned ? one->pinned : list_new(p->lasting);
    g_array_append_val(one->pinned, slot);
}

static bool is_state(const Graph *graph, uint32_t node)
{
    const Shape *shape = node_shape(&graph->table, node);
    return shape->size <= FEW_READERS && !shape_has_fixed_prior(shape);
}

/* The observation that alone measures a state of a latent series or field; else NODE_NONE. Were it not for
 * its neighbours, the state would be that observation's own. */
static uint32_t sole_observer(const Prober *p, Slot slot)
{
    const Graph *graph = p->posterior->graph;
    uint32_t observer = NODE_NONE;
    if (walk_readers(graph, slot).count > FEW_READERS)
        return NODE_NONE;
    /* Beside a direct observation, a later state that one case owns is just a neighbour. */
    NodeList readers = walk_readers(graph, slot);
    bool is_observed = false;
    for (uint32_t r = 0; r < readers.count; r++)
        is_observed |= graph_node_is_observed(graph, readers.nodes[r]);
    for (uint32_t r = 0; r < readers.count; r++) {
        uint32_t owner = p->owners[readers.nodes[r]];
        if (owner == NODE_NONE || owner == observer ||
            (is_observed && !graph_node_is_observed(graph, readers.nodes[r])))
            continue;
        if (observer != NODE_NONE || case_at(p->cases, owner)->outcomes->len > 1)
            return NODE_NONE;
        observer = owner;
    }
    return observer;
}

static void probe(const Prober *p, Slot slot)
{
    const Graph *graph = p->posterior->graph;
    Arena *arena = arena_new();
    GArray *reads = list_new(arena), *numbers = list_new(arena);
    GArray *moved = g_array_append_val(list_new(arena), slot);
    const GArray *nodes = scope_nodes(arena, graph, (Scope){moved, numbers, NULL});
    for (guint n = 0; n < nodes->len; n++) {
        walk_add_reads(graph, list_at(nodes, n), reads);
        g_array_append_vals(numbers, &p->owners[list_at(nodes, n)], 1);
    }
    list_sort(reads);
    list_sort(numbers);
    double grid[GRID], *shares = ARENA_NEW(arena, double, numbers->len);
    size_t count = fill_grid(p->posterior, slot, grid);
    for (size_t round = 0; round < PROBES; round++) {
        sample_load(p->posterior, reads, round * p->posterior->count / PROBES, p->values);
        Product all[GRID] = {0};
        g_autofree Product *parts = g_new0(Product, numbers->len * count);
        for (size_t g = 0; g < count; g++) {
            p->values[slot] = grid[g];
            for (guint n = 0; n < nodes->len; n++) {
                uint32_t node = list_at(nodes, n);
                if (node_shape(&graph->table, node)->kind != SHAPE_RANDOM) {
                    node_compute(&graph->table, node, p->values, p->scratch);
                    continue;
                }
                double factor = scope_is_self_contained(graph, node)
                                    ? derive_log_likelihood(graph, node, p->values, p->scratch)
                                    : node_log_density(&graph->table, node, p->values, p->scratch);
                multiply(&all[g], factor);
                multiply(&parts[list_find(numbers, p->owners[node]) * count + g], factor);
            }
        }
        for (guint c = 0; c < numbers->len; c++)
            shares[c] += unseen_share(all, parts + c * count, count) / PROBES;
    }
    for (guint c = 0; c < numbers->len; c++)
        if (list_at(numbers, c) != NODE_NONE && shares[c] > LEAST_SHARE)
            pin(p, list_at(numbers, c), slot);
    arena_free(arena);
}

/* Whether a node's value, at some draw, is impossible under a value of its parent. */
static bool rules_out(const Prober *p, uint32_t node, Slot parent)
{
    const Graph *graph = p->posterior->graph;
    g_autoptr(GArray) reads = g_array_new(FALSE, FALSE, sizeof(Slot));
    walk_add_reads(graph, node, reads);
    double grid[GRID];
    size_t count = fill_grid(p->posterior, parent, grid);
    for (size_t round = 0; round < PROBES; round++) {
        sample_load(p->posterior, reads, round * p->posterior->count / PROBES, p->values);
        for (size_t g = 0; g < count; g++) {
            p->values[parent] = grid[g];
            if (node_log_density(&graph->table, node, p->values, p->scratch) == -INFINITY)
                return true;
        }
    }
    return false;
}

/* What proves a state may prove the states that led to it. */
static void add_proven_ancestors(const Prober *p, GArray *pinned)
{
    const Graph *graph = p->posterior->graph;
    Arena *arena = arena_new();
    double points = 1;
    for (guint k = 0; k < pinned->len; k++)
        points *= summation_count_values(graph, list_at(pinned, k));
    GArray *waiting = list_copy(arena, pinned);
    for (guint k = 0; k < waiting->len; k++) {
        const GArray *parents = walk_parents(arena, graph, &graph->slot_node[list_at(waiting, k)], 1);
        for (guint j = 0; j < parents->len; j++) {
            Slot slot = list_at(parents, j);
            double more = points * summation_count_values(graph, slot);
            if (more > SUMMATION_MOST_POINTS || list_has(pinned, slot) ||
                walk_readers(graph, slot).count > FEW_READERS ||
                !rules_out(p, graph->slot_node[list_at(waiting, k)], slot))
                continue;
            points = more;
            g_array_append_val(waiting, slot);
            list_sort(g_array_append_val(pinned, slot));
        }
    }
    arena_free(arena);
}

void pinning_find(Arena *arena, const Sample *posterior, GArray *cases)
{
    const Graph *graph = posterior->graph;
    Arena *scratch = arena_new();
    Prober p = {.lasting = arena,
                .posterior = posterior,
                .cases = cases,
                .owners = cases_of_nodes(scratch, graph, cases),
                .values = arena_copy(scratch, graph->values, graph->slot_count, sizeof(double)),
                .scratch = ARENA_NEW(scratch, double, graph->table.scratch_length)};
    bool *bounding = ARENA_NEW(scratch, bool, graph->slot_count);
    for (uint32_t node = 0; node < graph->table.node_count; node++)
        if (derive_is_outcome(graph, node))
            mark_bounding(&p, node, bounding);
    for (const Slot *slot = posterior->slots; slot < posterior->slots + posterior->slot_count; slot++) {
        uint32_t node = graph->slot_node[*slot];
        const Dist *dist = node_shape(&graph->table, node)->dist;
        if (graph->slot_kind[*slot] != SLOT_UNKNOWN || p.owners[node] != NODE_NONE || dist->tie != TIE_NONE)
            continue;
        if (dist->discrete || bounding[*slot])
            probe(&p, *slot);
        else if (dist->draw && is_state(graph, node) && sole_observer(&p, *slot) != NODE_NONE)
            pin(&p, sole_observer(&p, *slot), *slot);
    }
    for (guint c = 0; c < cases->len; c++)
        if (case_at(cases, c)->pinned)
            add_proven_ancestors(&p, case_at(cases, c)->pinned);
    arena_free(scratch);
}
