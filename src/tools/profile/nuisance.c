#include "tools/profile/nuisance.h"

#include "integrate/coordinates.h"
#include "sample/sampler.h"
#include "tools/profile/likelihood.h"

#include <gsl/gsl_sort_double.h>
#include <math.h>
#include <string.h>

enum { CHAINS = 4, SWEEPS = 100, SPREAD_STARTS = 8, SPREAD_DRAWS = 25, MOST_PARAMETERS = 200 };

struct Nuisance {
    Arena *arena;
    const Graph *graph;
    Slot over;
    GArray *slots;
    Likelihood *likelihood;
    const Coordinates *coordinates;
    double *values;
    GArray *starts;
    size_t start_count;
};

static const char *why_not_profiled(const Graph *graph, const MixedModel *mixed, SlotList named)
{
    if (named.count != 1)
        return "has several elements; choose one, with its subscripts";
    Slot slot = *named.slots;
    if (graph->slot_kind[slot] < SLOT_UNKNOWN)
        return "is data; to profile it, give it any distribution";
    if (graph->slot_kind[slot] != SLOT_UNKNOWN)
        return "follows from other nodes; choose one that has a distribution of its own";
    if (list_find(mixed->effects, slot) != NODE_NONE)
        return "is a random effect, not a population parameter; --random overrules that";
    if (list_find(mixed->parameters, slot) == NODE_NONE)
        return "does not enter the likelihood";
    return graph_slot_shape(graph, slot)->dist->tie == TIE_NONE ? NULL
                                                                : "is tied to the other elements of its node";
}

static bool choose_slots(Nuisance *n, const Model *model, const MixedModel *mixed, const char *over,
                         Diags *diags)
{
    SlotList named;
    if (!model_find_monitors(model, source_from_text(n->arena, "--over", over), &named, diags))
        return false;
    const char *reason = why_not_profiled(n->graph, mixed, named);
    if (reason) {
        diag_error(diags, SPAN_NONE, "%s cannot be profiled: it %s", over, reason);
        return false;
    }
    n->over = *named.slots;
    n->slots = list_new(n->arena);
    for (guint k = 0; k < mixed->parameters->len; k++) {
        Slot slot = list_at(mixed->parameters, k);
        uint32_t node = n->graph->slot_node[slot];
        if (slot != n->over && graph_slot_shape(n->graph, slot)->dist->discrete) {
            diag_error(diags, graph_statement(n->graph, node)->target,
                       "profile cannot maximise over %s, which is discrete",
                       graph_slot_name(n->graph, n->arena, slot));
            return false;
        }
        if (graph_slot_shape(n->graph, slot)->dist->tie != TIE_NONE)
            walk_add_unknowns(n->graph, node, n->slots);
        else if (slot != n->over)
            g_array_append_val(n->slots, slot);
    }
    list_sort(n->slots);
    if (n->slots->len > MOST_PARAMETERS)
        diag_error(diags, SPAN_NONE,
                   "profile can maximise over %d parameters, not %u; --random names random effects",
                   MOST_PARAMETERS, n->slots->len);
    return n->slots->len <= MOST_PARAMETERS;
}

/* Where each of a few short chains ends. */
static bool draw_states(Nuisance *n, uint64_t seed, double **states, Diags *diags)
{
    SamplerOptions options = {
        .engine = ENGINE_INTERP, .chains = CHAINS, .threads = 1, .seed = seed, .warmup = SWEEPS};
    Sampler *sampler = sampler_new(n->graph, &options, diags);
    bool started = sampler && sampler_start(sampler, NULL, diags);
    for (uint32_t chain = 0; started && chain < CHAINS; chain++) {
        for (unsigned sweep = 0; sweep < SWEEPS; sweep++)
            sampler_sweep(sampler, chain);
        states[chain] =
            arena_copy(n->arena, sampler_values(sampler, chain), n->graph->slot_count, sizeof(double));
    }
    if (sampler)
        sampler_free(sampler);
    return started;
}

static double log_likelihood_with(Nuisance *n, Slot slot, double value)
{
    double kept = n->values[slot], log_likelihood = NAN;
    n->values[slot] = value;
    likelihood_set(n->likelihood, 0, n->values);
    likelihood_evaluate(n->likelihood, 1, &log_likelihood);
    n->values[slot] = kept;
    return log_likelihood;
}

/* A prior's ends are ignored with the rest of it. Only where the likelihood is undefined far beyond one
 * does an end remain: the natural one of a scale, a probability or a correlation. */
static Range natural_ends(Nuisance *n, Slot slot)
{
    Range ends = support_range(n->graph, slot);
    double x = n->values[slot], far = 100 * (1 + fabs(x));
    bool sign_is_moot = log_likelihood_with(n, slot, -x) == log_likelihood_with(n, slot, x);
    if (ends.lower >= 0 && (sign_is_moot || !isfinite(log_likelihood_with(n, slot, -far))))
        ends.lower = ends.lower >= 1 && !isfinite(log_likelihood_with(n, slot, 0.5)) ? ends.lower : 0;
    else if (isfinite(log_likelihood_with(n, slot, -far)))
        ends.lower = -INFINITY;
    else
        ends.lower = fmin(ends.lower, isfinite(log_likelihood_with(n, slot, -0.999)) ? -1 : ends.lower);
    if (isfinite(log_likelihood_with(n, slot, far)))
        ends.upper = INFINITY;
    else
        ends.upper = fmax(ends.upper, isfinite(log_likelihood_with(n, slot, 0.999)) ? 1 : ends.upper);
    return ends;
}

static void add_start(Nuisance *n, const double *values)
{
    size_t width = n->coordinates->count;
    g_array_set_size(n->starts, (guint)(++n->start_count * width + 1));
    coordinates_read(n->coordinates, values, &g_array_index(n->starts, double, (n->start_count - 1) * width));
}

/* Whether the slot places a kink, a step or a bend, along which the likelihood may have several peaks. */
static bool places_kink(const Graph *graph, Slot slot)
{
    for (uint32_t r = graph->reader_start[slot]; r < graph->reader_start[slot + 1]; r++) {
        const Shape *shape = node_shape(&graph->table, graph->readers[r]);
        g_autofree bool *holds = g_new0(bool, shape->length);
        for (uint32_t i = 0; i < shape->length; i++) {
            const Instr *instr = &shape->code[i];
            holds[i] =
                instr->op == OP_VAR && node_row(&graph->table, graph->readers[r])[instr->index] == slot;
            for (unsigned k = 0; k < op_arity(instr->op); k++)
                holds[i] |= holds[instr->arg[k]];
            Op op = instr->op;
            if (holds[i] && (op == OP_MIN || op == OP_MAX || op == OP_ABS || op == OP_LT || op == OP_LE ||
                             op == OP_TANH || op == OP_FLOOR))
                return true;
        }
    }
    return false;
}

/* Starts with one parameter at evenly spaced quantiles of its prior. */
static void add_spread_starts(Nuisance *n, Slot slot, Rng *rng)
{
    const Graph *graph = n->graph;
    size_t size = graph->slot_count * sizeof(double);
    g_autofree double *values = g_memdup2(n->values, size),
                      *scratch = g_new(double, graph->table.scratch_length);
    double draws[SPREAD_STARTS * SPREAD_DRAWS];
    for (size_t k = 0; k < G_N_ELEMENTS(draws); k++) {
        if (!node_draw(&graph->table, graph->slot_node[slot], rng, values, scratch))
            return;
        draws[k] = values[slot];
    }
    gsl_sort(draws, 1, G_N_ELEMENTS(draws));
    memcpy(values, n->values, size);
    for (size_t k = 0; k < SPREAD_STARTS; k++) {
        values[slot] = draws[k * SPREAD_DRAWS + SPREAD_DRAWS / 2];
        add_start(n, values);
    }
}

/* Each variable once. */
static const char *list_names(Arena *arena, const Graph *graph, const GArray *slots)
{
    GString *names = text_new(arena, NULL);
    const Variable *last = NULL;
    for (guint k = 0; k < slots->len; k++) {
        const Variable *variable = graph_slot_variable(graph, list_at(slots, k));
        if (variable != last)
            g_string_append_printf(names, "%s%s", last ? ", " : "", variable->name);
        last = variable;
    }

    return names->str;
}

Nuisance *nuisance_new(Arena *arena, Arena *lasting, const Model *model, const ProfileOptions *options,
                       Profile *profile, Diags *diags)
{
    const Graph *graph = model->graph;
    Nuisance *n = ARENA_NEW(arena, Nuisance, 1);
    *n = (Nuisance){.arena = arena, .graph = graph, .starts = arena_list(arena, sizeof(double))};
    MixedModel mixed;
    double *states[CHAINS];
    if (!likelihood_find_effects(arena, model, options->random, &mixed, diags) ||
        !choose_slots(n, model, &mixed, options->over, diags) ||
        !draw_states(n, options->seed, states, diags))
        return NULL;
    n->values = *states;
    n->likelihood = likelihood_new(arena, graph, &mixed, n->values, options->threads, diags);
    if (!n->likelihood)
        return NULL;
    Range *ends = ARENA_NEW(arena, Range, n->slots->len);
    for (guint k = 0; k < n->slots->len; k++)
        ends[k] = natural_ends(n, list_at(n->slots, k));
    n->coordinates = coordinates_new(arena, graph, n->slots, ends);
    for (size_t chain = 0; chain < CHAINS; chain++)
        add_start(n, states[chain]);
    Rng rng = rng_stream(options->seed, STREAM_START, CHAINS, 0);
    for (guint k = 0; k < n->slots->len; k++)
        if (places_kink(graph, list_at(n->slots, k)))
            add_spread_starts(n, list_at(n->slots, k), &rng);
    profile->name = graph_slot_name(graph, lasting, n->over);
    profile->maximised = list_names(lasting, graph, n->slots);
    profile->integrated = list_names(lasting, graph, mixed.effects);
    return n;
}

bool nuisance_profiles_count(const Nuisance *nuisance)
{
    return graph_slot_shape(nuisance->graph, nuisance->over)->dist->discrete;
}

static void evaluate(void *context, const double *points, size_t count, double *values)
{
    Nuisance *n = context;
    for (size_t first = 0; first < count; first += INTEGRAND_LANES) {
        size_t lanes = MIN(INTEGRAND_LANES, count - first);
        bool represented[INTEGRAND_LANES];
        for (size_t lane = 0; lane < lanes; lane++, points += n->coordinates->count) {
            represented[lane] = isfinite(coordinates_write(n->coordinates, points, n->values));
            likelihood_set(n->likelihood, lane, n->values);
        }
        likelihood_evaluate(n->likelihood, lanes, values + first);
        for (size_t lane = 0; lane < lanes; lane++)
            values[first + lane] = represented[lane] ? values[first + lane] : NAN;
    }
}

Problem nuisance_problem(Nuisance *nuisance, double value)
{
    nuisance->values[nuisance->over] = value;
    return (Problem){evaluate, nuisance, nuisance->coordinates->count};
}

const double *nuisance_starts(const Nuisance *nuisance, size_t *count)
{
    *count = nuisance->start_count;
    return (const double *)(const void *)nuisance->starts->data;
}
