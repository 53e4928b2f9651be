#include "tools/profile/likelihood.h"

#include "graph/derive.h"
#include "kernel/density.h"
#include "runtime/base/parallel.h"
#include "tools/profile/noncentred.h"

#include <string.h>

enum {
    CHUNKS = 16,      /* each has its own totals, so that their sum is the same on any number of threads */
    FEWEST_UNITS = 5, /* of an array that is taken for one a subject by its length alone */
};

static bool is_unknown_node(const Graph *graph, uint32_t node)
{
    return graph->live[node] && node_shape(&graph->table, node)->kind == SHAPE_RANDOM &&
           !scope_is_self_contained(graph, node);
}

/* By statement: whether two of its nodes are drawn from a distribution with the same unknown in it. */
static bool *find_exchangeable(Arena *arena, const Graph *graph)
{
    bool *exchangeable = ARENA_NEW(arena, bool, graph->statement_count);
    g_autoptr(GHashTable) pairs = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (uint32_t node = 0; node < graph->table.node_count; node++) {
        uint32_t statement = graph->table.nodes[node].statement;
        if (!is_unknown_node(graph, node) || exchangeable[statement])
            continue;
        const GArray *parents = walk_parents(arena, graph, &node, 1);
        for (guint k = 0; k < parents->len; k++) {
            uint64_t pair = (uint64_t)statement << 32 | list_at(parents, k);
            exchangeable[statement] |= !g_hash_table_add(pairs, arena_copy(arena, &pair, 1, sizeof pair));
        }
    }
    return exchangeable;
}

static bool is_standard_normal(const Graph *graph, uint32_t node)
{
    const Shape *shape = node_shape(&graph->table, node);
    if (!density_is_gaussian(shape) || shape->size > 1 || shape->bounds != BOUNDS_NONE ||
        !shape_has_fixed_prior(shape))
        return false;
    g_autofree double *scratch = g_new(double, graph->table.scratch_length);
    const double *roots = node_roots(&graph->table, node, graph->values, scratch);
    return roots[1] == 0 && roots[2] == 1;
}

/* Larger statements go first, so that of a factor and its loadings the factor is the effect. */
static void add_noncentred(Arena *arena, const Graph *graph, bool *is_effect)
{
    uint32_t *sizes = ARENA_NEW(arena, uint32_t, graph->statement_count);
    bool *standard = ARENA_NEW(arena, bool, graph->statement_count);
    for (uint32_t node = 0; node < graph->table.node_count; node++) {
        uint32_t statement = graph->table.nodes[node].statement;
        if (!is_unknown_node(graph, node) || is_effect[statement])
            continue;
        standard[statement] =
            (sizes[statement] == 0 || standard[statement]) && is_standard_normal(graph, node);
        sizes[statement] += node_shape(&graph->table, node)->value_count;
    }
    for (;;) {
        uint32_t largest = 0;
        for (uint32_t statement = 0; statement < graph->statement_count; statement++)
            largest = sizes[statement] > sizes[largest] ? statement : largest;
        if (sizes[largest] == 0)
            return;
        /* The first step of a series often has a statement to itself. */
        bool has_kin = false;
        for (uint32_t statement = 0; statement < graph->statement_count; statement++)
            has_kin |= is_effect[statement] &&
                       graph->statements[statement].variable == graph->statements[largest].variable;
        if (sizes[largest] >= FEWEST_UNITS || (standard[largest] && (sizes[largest] > 1 || has_kin)))
            is_effect[largest] = noncentred_is_scaled(graph, largest, is_effect);
        sizes[largest] = 0;
    }
}

/* By statement: whether the model's form makes it one of random effects. `is_listed` marks the nodes that a
 * fit reports by default. */
static bool *guess_effects(Arena *arena, const Graph *graph, const bool *is_listed)
{
    bool *is_effect = find_exchangeable(arena, graph);
    for (uint32_t node = 0; node < graph->table.node_count; node++) {
        uint32_t statement = graph->table.nodes[node].statement;
        is_effect[statement] |=
            is_unknown_node(graph, node) && !is_listed[node] &&
            graph->variables[graph->statements[statement].variable].length >= FEWEST_UNITS;
    }
    add_noncentred(arena, graph, is_effect);
    return is_effect;
}

static GArray *find_effects(Arena *arena, const Model *model, bool named, SlotList listed)
{
    const Graph *graph = model->graph;
    bool *is_listed = ARENA_NEW(arena, bool, graph->table.node_count);
    for (size_t k = 0; k < listed.count; k++)
        if (graph->slot_kind[listed.slots[k]] == SLOT_UNKNOWN)
            is_listed[graph->slot_node[listed.slots[k]]] = true;
    const bool *guessed = named ? NULL : guess_effects(arena, graph, is_listed);
    const bool *observed = scope_observed_variables(arena, graph);
    GArray *effects = list_new(arena);
    for (uint32_t node = 0; node < graph->table.node_count; node++) {
        uint32_t statement = graph->table.nodes[node].statement;
        if (is_unknown_node(graph, node) && (observed[graph->statements[statement].variable] ||
                                             (named ? is_listed[node] : guessed[statement])))
            walk_add_unknowns(graph, node, effects);
    }
    list_sort(effects);
    return effects;
}

bool likelihood_find_effects(Arena *arena, const Model *model, const char *random, MixedModel *mixed,
                             Diags *diags)
{
    const Graph *graph = model->graph;
    SlotList listed = model_default_monitors(model);
    if (random && !model_find_monitors(model, source_from_text(arena, "--random", random), &listed, diags))
        return false;
    GArray *outcomes = list_new(arena), *nodes = list_new(arena);
    for (uint32_t node = 0; node < graph->table.node_count; node++)
        if (derive_is_outcome(graph, node))
            g_array_append_val(outcomes, node);
    mixed->effects = find_effects(arena, model, random != NULL, listed);
    mixed->pieces = scope_pieces(arena, graph, (Scope){mixed->effects, outcomes, NULL});
    for (guint p = 0; p < mixed->pieces->len; p++)
        list_append(nodes, g_array_index(mixed->pieces, Piece, p).nodes);
    list_sort(nodes);
    const GArray *parents = walk_parents(arena, graph, list_items(nodes), nodes->len);
    mixed->parameters = list_new(arena);
    for (guint k = 0; k < parents->len; k++) {
        Slot slot = list_at(parents, k);
        uint32_t node = graph->slot_node[slot];
        if (list_has(mixed->effects, slot) || derive_is_outcome(graph, node))
            continue;
        g_array_append_val(mixed->parameters, slot);
        if (list_has(nodes, node)) {
            diag_note(diag_error(diags, graph_statement(graph, node)->target,
                                 "%s depends on a random effect, so it cannot be a population parameter",
                                 graph_slot_name(graph, arena, slot)),
                      SPAN_NONE, "--random names the random effects");
            return false;
        }
    }
    return true;
}

struct Likelihood {
    Sample *states;
    const Integrand **integrands;
    size_t piece_count, lanes;
    uint32_t threads;
    Workspace **workspaces;
    double *scratch;
    double totals[CHUNKS][INTEGRAND_LANES];
};

static void refuse_effect(Arena *arena, const Graph *graph, Slot slot, Diags *diags)
{
    uint32_t node = graph->slot_node[slot];
    const Shape *shape = node_shape(&graph->table, node);

    const char *reason = "it enters the model otherwise than linearly in the mean of a normal";
    if (shape->bounds != BOUNDS_NONE)
        reason = shape->bounds == BOUNDS_CENSORED ? "it is censored" : "it is truncated";
    else if (shape->dist->gaussian != GAUSSIAN_IDENTITY)
        reason = arena_printf(arena, "it has the distribution %s, which is not normal", shape->dist->name);
    diag_note(diag_error(diags, graph_statement(graph, node)->target, "profile cannot integrate out %s: %s",
                         graph_slot_name(graph, arena, slot), reason),
              SPAN_NONE, "it needs random effects that are normal and linear; `bcpc fit` has no such limit");
}

Likelihood *likelihood_new(Arena *arena, const Graph *graph, const MixedModel *mixed, const double *anchors,
                           uint32_t threads, Diags *diags)
{
    Likelihood *likelihood = ARENA_NEW(arena, Likelihood, 1);
    likelihood->piece_count = mixed->pieces->len;
    likelihood->integrands = ARENA_NEW(arena, const Integrand *, mixed->pieces->len);
    for (guint p = 0; p < mixed->pieces->len; p++) {
        Piece piece = g_array_index(mixed->pieces, Piece, p);
        const Integrand *integrand = likelihood->integrands[p] =
            integrand_new(arena, graph, piece, anchors, POINTS_SHARED);
        if (!integrand) {
            diag_error(diags, SPAN_NONE,
                       "profile cannot integrate out %u random effects that all depend on one another",
                       piece.unknowns->len);
            return NULL;
        }
        if (integrand_coordinates(integrand)->len > 0) {
            refuse_effect(arena, graph, list_at(integrand_coordinates(integrand), 0), diags);
            return NULL;
        }
    }
    likelihood->states = sample_new(arena, graph, INTEGRAND_LANES, 1);
    likelihood->scratch = ARENA_NEW(arena, double, graph->table.scratch_length);
    likelihood->threads = CLAMP(threads, 1, CHUNKS);
    likelihood->workspaces = workspaces_new(arena, graph, likelihood->threads);
    return likelihood;
}

void likelihood_set(Likelihood *likelihood, size_t lane, double *values)
{
    derive_stored(likelihood->states->graph, values, likelihood->scratch);
    sample_set(likelihood->states, lane, values);
}

static void add_chunk(void *context, size_t chunk, uint32_t worker)
{
    Likelihood *likelihood = context;
    double *totals = memset(likelihood->totals[chunk], 0, likelihood->lanes * sizeof *totals);
    for (size_t p = chunk; p < likelihood->piece_count; p += CHUNKS) {
        workspace_load(likelihood->workspaces[worker], likelihood->integrands[p], likelihood->states, 0,
                       likelihood->lanes);
        const double *values = workspace_evaluate(likelihood->workspaces[worker], NULL);
        for (size_t lane = 0; lane < likelihood->lanes; lane++)
            totals[lane] += values[lane];
    }
}

void likelihood_evaluate(Likelihood *likelihood, size_t count, double *log_likelihoods)
{
    likelihood->lanes = count;
    parallel_for(CHUNKS, likelihood->threads, add_chunk, likelihood);
    for (size_t lane = 0; lane < count; lane++) {
        log_likelihoods[lane] = 0;
        for (size_t chunk = 0; chunk < CHUNKS; chunk++)
            log_likelihoods[lane] += likelihood->totals[chunk][lane];
    }
}
