#include "tools/predict/newcomers.h"

#include "graph/walk.h"
#include "runtime/base/parallel.h"
#include "sample/columns.h"
#include "sample/start_state.h"

#include <math.h>
#include <string.h>

enum { FIRST_SWEEPS = 2, MOST_SWEEPS = 512, TRIAL_VISITS = 2000, RESTARTS = 4 };

/* The trial can tell this correlation from none, by 4.5 errors. Twice the sweeps then about square it. */
static const double FORGOTTEN = 0.1;

static bool reads_any(const NodeTable *table, uint32_t node, const uint8_t *slot_kind)
{
    for (uint32_t h = 0; h < node_shape(table, node)->hole_count; h++) {
        uint8_t kind = slot_kind[node_row(table, node)[h]];
        if (kind == SLOT_UNKNOWN || kind == SLOT_STORED)
            return true;
    }
    return false;
}

/* A held slot is called constant, so that nothing moves it. Its holes are still OP_VAR, so kernels read it
 * from the chain's values. */
static const Graph *held_view(const Extension *extension, const double *draw)
{
    Arena *arena = extension->arena;
    const Graph *whole = extension->model->graph;
    const NodeTable *table = &whole->table;
    double *values = arena_copy(arena, whole->values, whole->slot_count, sizeof(double));
    extension_load(extension, draw, values, ARENA_NEW(arena, double, table->scratch_length));
    uint8_t *kinds = arena_copy(arena, whole->slot_kind, whole->slot_count, sizeof *kinds);
    for (size_t k = 0; k < extension->held.count; k++)
        kinds[extension->held.slots[k]] = SLOT_CONSTANT;
    bool *live = ARENA_NEW(arena, bool, table->node_count);
    for (uint32_t node = 0; node < table->node_count; node++) {
        const Shape *shape = node_shape(table, node);
        live[node] = whole->live[node] && reads_any(table, node, kinds);
        bool held_formula = whole->live[node] && !live[node] && shape->kind != SHAPE_RANDOM;
        for (uint32_t k = 0; held_formula && k < shape->value_count; k++)
            kinds[node_element(table, node, k)] = SLOT_CONSTANT;
    }
    Graph view = walk_subgraph(arena, whole, live);
    view.values = values;
    view.slot_kind = kinds;
    return arena_copy(arena, &view, 1, sizeof view);
}

static size_t count_unused(const Extension *extension, const Graph *view)
{
    size_t count = 0;
    for (Slot slot = 0; slot < view->slot_count; slot++)
        count += view->slot_kind[slot] == SLOT_OBSERVED && !view->live[view->slot_node[slot]] &&
                 !graph_slot_shape(view, slot)->dist->observable &&
                 extension_row(extension, slot) != ROW_NONE;
    return count;
}

static bool is_possible(const Graph *view, const NewcomerChain *own)
{
    for (uint32_t node = 0; node < view->table.node_count; node++)
        if (view->live[node] && node_shape(&view->table, node)->kind == SHAPE_RANDOM &&
            !isfinite(node_log_density(&view->table, node, own->values, own->scratch)))
            return false;
    return true;
}

/* Where the held nodes set bounds, a new draw can leave the chain outside them. */
static bool make_possible(const Graph *view, NewcomerChain *own)
{
    if (is_possible(view, own))
        return true;
    StartState state = {.graph = view, .rng = &own->rng, .values = own->values, .scratch = own->scratch};
    uint32_t failing = 0;
    for (int k = 0; k <= RESTARTS && failing != NODE_NONE; k++) {
        state.strata.seed = rng_bits(&own->rng);
        failing = start_state_find(&state);
    }
    if (failing != NODE_NONE)
        start_state_report(&state, failing, own->faults);
    return failing == NODE_NONE;
}

bool newcomers_visit(const Newcomers *newcomers, uint32_t chain, uint64_t row)
{
    NewcomerChain *own = &newcomers->chains[chain];
    const Draws *stored = newcomers->extension->run->unknowns;
    if (!draws_read(stored, chain, (Indices){row, 1}, (Indices){0, stored->width}, own->draw, own->faults))
        return false;
    extension_load(newcomers->extension, own->draw, own->values, own->scratch);
    if (!newcomers->sampler)
        return true;
    if (!make_possible(newcomers->view, own))
        return false;
    sampler_refresh(newcomers->sampler, chain);
    for (uint64_t k = 0; k < newcomers->sweeps; k++)
        sampler_sweep(newcomers->sampler, chain);
    return true;
}

bool newcomers_each_chain(const Newcomers *newcomers, ParallelTask *task, void *context, Diags *diags)
{
    parallel_for(newcomers->options.chains, newcomers->options.threads, task, context);
    for (uint32_t c = 0; c < newcomers->options.chains; c++) {
        if (diags_error_count(newcomers->chains[c].faults) == 0)
            continue;
        g_autofree char *text = diags_take_text(newcomers->chains[c].faults);
        text[strcspn(text, "\n")] = '\0';
        diag_note(diag_error(diags, SPAN_NONE,
                             "a stored draw of chain %u in %s cannot be used with the new rows", c + 1,
                             newcomers->extension->run->path),
                  SPAN_NONE, "%s", text);
        return false;
    }
    return true;
}

static bool visit_at_random(const Newcomers *newcomers, uint32_t chain)
{
    uint64_t rows = draws_rows(newcomers->extension->run->unknowns);
    return newcomers_visit(newcomers, chain, rng_below(&newcomers->chains[chain].rng, rows));
}

static void warm_up(void *context, size_t chain, G_GNUC_UNUSED uint32_t worker)
{
    const Newcomers *newcomers = context;
    uint64_t made = 0;
    while (made < newcomers->options.warmup && visit_at_random(newcomers, chain))
        made += newcomers->sweeps;
}

/* Of one unknown in one chain, about an origin that all chains share. */
typedef struct {
    double origin, last, sum, squares, steps;
} Tally;

typedef struct {
    const Newcomers *newcomers;
    uint64_t visits; /* by each chain */
    Tally *tallies;  /* chain after chain */
} Trial;

static void tally_visits(void *context, size_t chain, G_GNUC_UNUSED uint32_t worker)
{
    const Trial *trial = context;
    SlotList unknowns = trial->newcomers->unknowns;
    const double *values = trial->newcomers->chains[chain].values;
    Tally *tallies = trial->tallies + chain * unknowns.count;
    for (size_t k = 0; k < unknowns.count; k++)
        tallies[k].last = values[unknowns.slots[k]];
    for (uint64_t visit = 0; visit < trial->visits && visit_at_random(trial->newcomers, chain); visit++) {
        for (size_t k = 0; k < unknowns.count; k++) {
            Tally *tally = &tallies[k];
            double x = values[unknowns.slots[k]];
            tally->sum += x - tally->origin;
            tally->squares += (x - tally->origin) * (x - tally->origin);
            tally->steps += (x - tally->last) * (x - tally->last);
            tally->last = x;
        }
    }
}

/* The variance is that of all chains together, so chains that stay apart give a correlation near 1. */
static double correlation_of(const Trial *trial, size_t k)
{
    const Newcomers *newcomers = trial->newcomers;
    Tally all = {0};
    for (uint32_t c = 0; c < newcomers->options.chains; c++) {
        const Tally *own = &trial->tallies[c * newcomers->unknowns.count + k];
        all.sum += own->sum;
        all.squares += own->squares;
        all.steps += own->steps;
    }
    double spread = all.squares - all.sum * all.sum / (double)(trial->visits * newcomers->options.chains);
    return spread > 0 ? 1 - all.steps / (2 * spread) : 0;
}

/* Sets `stuck` to the unknown with the longest memory, unless all forget. */
static bool try_sweeps(Newcomers *newcomers, Diags *diags)
{
    SlotList unknowns = newcomers->unknowns;
    uint32_t chains = newcomers->options.chains;
    g_autofree Tally *tallies = g_new0(Tally, chains * unknowns.count);
    for (size_t k = 0; k < chains * unknowns.count; k++)
        tallies[k].origin = newcomers->chains[0].values[unknowns.slots[k % unknowns.count]];
    Trial trial = {newcomers, (TRIAL_VISITS + chains - 1) / chains, tallies};
    sampler_expect(newcomers->sampler, 3 * newcomers->sweeps * TRIAL_VISITS, diags);
    if (!newcomers_each_chain(newcomers, tally_visits, &trial, diags))
        return false;
    size_t worst = 0;
    for (size_t k = 1; k < unknowns.count; k++)
        worst = correlation_of(&trial, k) > correlation_of(&trial, worst) ? k : worst;
    newcomers->stuck = correlation_of(&trial, worst) < FORGOTTEN
                           ? NULL
                           : *columns_names(newcomers->extension->arena, newcomers->view,
                                            (SlotList){unknowns.slots + worst, 1});
    return true;
}

static bool tune(Newcomers *newcomers, Diags *diags)
{
    newcomers->sweeps = FIRST_SWEEPS;
    if (!newcomers_each_chain(newcomers, warm_up, newcomers, diags))
        return false;
    do {
        if (!try_sweeps(newcomers, diags))
            return false;
        newcomers->sweeps *= 2;
    } while (newcomers->stuck && newcomers->sweeps < MOST_SWEEPS);
    return true;
}

static void add_chains(Newcomers *newcomers)
{
    const Extension *extension = newcomers->extension;
    Arena *arena = extension->arena;
    const Graph *graph = extension->model->graph;
    newcomers->chains = ARENA_NEW(arena, NewcomerChain, newcomers->options.chains);
    for (uint32_t c = 0; c < newcomers->options.chains; c++)
        newcomers->chains[c] =
            (NewcomerChain){.values = newcomers->sampler ? sampler_values(newcomers->sampler, c)
                                                         : arena_copy(arena, graph->values, graph->slot_count,
                                                                      sizeof(double)),
                            .draw = ARENA_NEW(arena, double, extension->held.count),
                            .scratch = ARENA_NEW(arena, double, graph->table.scratch_length),
                            .rng = rng_stream(newcomers->options.seed, STREAM_FORWARD, c, 0),
                            .faults = diags_new_in(arena)};
}

bool newcomers_start(const Extension *extension, const SamplerOptions *options, Newcomers *newcomers,
                     Diags *diags)
{
    Arena *arena = extension->arena;
    const Draws *stored = extension->run->unknowns;
    double *draw = ARENA_NEW(arena, double, stored->width);
    if (!draws_read(stored, 0, (Indices){0, 1}, (Indices){0, stored->width}, draw, diags))
        return false;
    const Graph *view = held_view(extension, draw);
    *newcomers = (Newcomers){.extension = extension,
                             .options = *options,
                             .view = view,
                             .unknowns = columns_sampled(arena, view),
                             .unused = count_unused(extension, view)};
    newcomers->options.chains = stored->chains;
    if (newcomers->unknowns.count > 0) {
        newcomers->sampler =
            arena_adopt(arena, sampler_new(view, &newcomers->options, diags), (GDestroyNotify)sampler_free);
        if (!newcomers->sampler || !sampler_start(newcomers->sampler, NULL, diags))
            return false;
    }
    add_chains(newcomers);
    return !newcomers->sampler || tune(newcomers, diags);
}
