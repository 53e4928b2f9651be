#include "tests/support/balance.h"

#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

enum { WARMUP = 400, PILOT_DRAWS = 300, DENSITIES_A_RUN = 600000, LEAST_BATCH = 30, LONGEST_BATCH = 200 };
enum { LOCATION, SPREAD, DENSITY, MEASURES };

/* Whatever is suspect in a first run is measured again in a longer one. A sound sampler then fails
 * about once in a million measures, whatever the seed. */
static const double SUSPECT = 3.3, GUILTY = 4.2;
enum { SECOND_RUN_TIMES = 6 };

typedef struct {
    Batches measures[MEASURES];
    bool cleared[MEASURES];
    const char *name;
} Tally;

/* Steps by the difference of two earlier draws keep every tie: sums, symmetry and whole numbers. */
typedef struct {
    GArray *slots;
    GArray *nodes; /* the live nodes that those reach, in order */
    double reach;
    Tally *own, *shared; /* the second pools a variable's elements, which shows a small common error */
} Probe;

typedef struct {
    const Graph *graph;
    Sampler *sampler;
    Slots unknowns;
    Rng rng;
    GArray *probes;
    GPtrArray *tallies;
    double *pilot; /* PILOT_DRAWS sets of values */
    Scale *scales; /* by slot */
    double *values, *trial, *densities, *scratch;
} Judge;

static Tally *add_tally(Judge *judge, const char *name)
{
    Tally *tally = ARENA_NEW(test_arena(), Tally, 1);
    tally->name = name;
    g_ptr_array_add(judge->tallies, tally);
    return tally;
}

static bool is_random(const Graph *graph, uint32_t node)
{
    return node_shape(&graph->table, node)->kind == SHAPE_RANDOM;
}

static GArray *reached_nodes(const Graph *graph, const GArray *slots)
{
    bool *changed = ARENA_NEW(test_arena(), bool, graph->slot_count);
    for (guint k = 0; k < slots->len; k++)
        changed[g_array_index(slots, Slot, k)] = true;
    GArray *nodes = arena_list(test_arena(), sizeof(uint32_t));
    for (uint32_t node = 0; node < graph->table.node_count; node++) {
        const Shape *shape = node_shape(&graph->table, node);
        bool reached = false;
        for (uint32_t h = 0; graph->live[node] && h < shape->hole_count; h++)
            reached |= changed[node_row(&graph->table, node)[h]];
        for (uint32_t k = 0; reached && !is_random(graph, node) && k < shape->value_count; k++)
            changed[node_element(&graph->table, node, k)] = true;
        if (reached)
            g_array_append_val(nodes, node);
    }
    return nodes;
}

static void add_probe(Judge *judge, GArray *slots, double reach, const char *name, Tally *shared)
{
    Probe probe = {slots, reached_nodes(judge->graph, slots), reach, add_tally(judge, name), shared};
    g_array_append_val(judge->probes, probe);
}

/* The node whose unknowns must move together with this one, or NODE_NONE. */
static uint32_t tying_node(const Graph *graph, Slot slot)
{
    for (uint32_t k = graph->reader_start[slot]; k < graph->reader_start[slot + 1]; k++) {
        uint32_t node = graph->readers[k];
        const Dist *dist = node_shape(&graph->table, node)->dist;
        if (is_random(graph, node) &&
            (dist->id == DIST_SUM || (node == graph->slot_node[slot] && dist->tie != TIE_NONE)))
            return node;
    }
    return NODE_NONE;
}

static void add_probes(Judge *judge)
{
    const Graph *graph = judge->graph;
    GArray *continuous = arena_list(test_arena(), sizeof(Slot));
    bool *taken = ARENA_NEW(test_arena(), bool, graph->slot_count);
    const Variable *last = NULL;
    Tally *shared = NULL;
    const Slot *end = judge->unknowns.slots + judge->unknowns.count;
    for (const Slot *slot = judge->unknowns.slots; slot < end; slot++) {
        uint32_t tie = tying_node(graph, *slot);
        bool discrete = node_shape(&graph->table, graph->slot_node[*slot])->dist->discrete;
        if (!discrete && tie == NODE_NONE)
            g_array_append_val(continuous, *slot);
        if (taken[*slot])
            continue;
        GArray *slots = arena_list(test_arena(), sizeof(Slot));
        for (const Slot *other = slot; other < end; other++) {
            if (other == slot || (tie != NODE_NONE && tying_node(graph, *other) == tie)) {
                taken[*other] = true;
                g_array_append_val(slots, *other);
            }
        }
        const Variable *variable = graph_slot_variable(graph, *slot);
        if (!shared || variable != last)
            shared = add_tally(judge, variable ? variable->name : "the hidden unknowns");
        last = variable;
        add_probe(judge, slots, discrete ? 1 : 1 / sqrt(slots->len),
                  graph_slot_name(graph, test_arena(), *slot), shared);
    }
    /* Each of these steps goes along the posterior's own ridges, where a step of one unknown cannot. */
    if (continuous->len > 1)
        add_probe(judge, continuous, 1 / sqrt(continuous->len), "all unknowns together", NULL);
}

/* Takes the next draw's unknowns, and works out all else from those. */
static const char *next_draw(Judge *judge)
{
    const Graph *graph = judge->graph;
    sampler_sweep(judge->sampler, 0);
    const double *drawn = sampler_values(judge->sampler, 0);
    for (uint32_t k = 0; k < judge->unknowns.count; k++)
        judge->values[judge->unknowns.slots[k]] = drawn[judge->unknowns.slots[k]];
    for (uint32_t node = 0; node < graph->table.node_count; node++) {
        const char *fault = NULL;
        if (graph->live[node] && is_random(graph, node)) {
            judge->densities[node] = node_log_density(&graph->table, node, judge->values, judge->scratch);
            fault = isfinite(judge->densities[node]) ? NULL : "has no finite density";
        } else if (graph->live[node]) {
            node_compute(&graph->table, node, judge->values, judge->scratch);
            Slot slot = graph->table.nodes[node].slot;
            /* A kernel rounds otherwise than the plain path. */
            fault =
                fabs(judge->values[slot] - drawn[slot]) > 1e-12 * fabs(drawn[slot]) ? "is out of date" : NULL;
        }
        if (fault)
            return arena_printf(test_arena(), "%s %s", graph_node_name(graph, test_arena(), node), fault);
    }
    memcpy(judge->trial, judge->values, graph->slot_count * sizeof(double));
    return NULL;
}

static const char *run_pilot(Judge *judge)
{
    size_t width = judge->graph->slot_count;
    for (size_t d = 0; d < PILOT_DRAWS; d++) {
        const char *fault = next_draw(judge);
        if (fault)
            return fault;
        memcpy(judge->pilot + d * width, judge->values, width * sizeof(double));
    }
    for (const Probe *probe = (Probe *)judge->probes->data;
         probe < &g_array_index(judge->probes, Probe, judge->probes->len); probe++) {
        bool moves = false;
        for (guint k = 0; k < probe->slots->len; k++) {
            Slot slot = g_array_index(probe->slots, Slot, k);
            double column[PILOT_DRAWS];
            for (size_t d = 0; d < PILOT_DRAWS; d++)
                column[d] = judge->pilot[d * width + slot];
            judge->scales[slot] = scale_of(column, PILOT_DRAWS);
            moves |= judge->scales[slot].spread > 0;
        }
        /* A count may be all but certain. */
        const Shape *shape =
            node_shape(&judge->graph->table, judge->graph->slot_node[g_array_index(probe->slots, Slot, 0)]);
        if (!moves && (!shape->dist->discrete || probe->slots->len > 1))
            return arena_printf(test_arena(), "%s never moves", probe->own->name);
    }
    return NULL;
}

static double density_change(const Judge *judge, const Probe *probe)
{
    const NodeTable *table = &judge->graph->table;
    double change = 0;
    for (guint k = 0; k < probe->nodes->len; k++) {
        uint32_t node = g_array_index(probe->nodes, uint32_t, k);
        if (is_random(judge->graph, node))
            change += node_log_density(table, node, judge->trial, judge->scratch) - judge->densities[node];
        else
            node_compute(table, node, judge->trial, judge->scratch);
    }
    return change;
}

static void undo_trial(const Judge *judge, const Probe *probe)
{
    for (guint k = 0; k < probe->slots->len; k++)
        judge->trial[g_array_index(probe->slots, Slot, k)] =
            judge->values[g_array_index(probe->slots, Slot, k)];
    for (guint k = 0; k < probe->nodes->len; k++)
        if (!is_random(judge->graph, g_array_index(probe->nodes, uint32_t, k)))
            node_compute(&judge->graph->table, g_array_index(probe->nodes, uint32_t, k), judge->trial,
                         judge->scratch);
}

/* Adds each measure's expectation over accepting or refusing the step. */
static void measure_step(const Judge *judge, const Probe *probe, const double *from, const double *to,
                         size_t batch)
{
    double along = 0, outwards = 0;
    for (guint k = 0; k < probe->slots->len; k++) {
        Slot slot = g_array_index(probe->slots, Slot, k);
        Scale scale = judge->scales[slot];
        double step = probe->reach * (to[slot] - from[slot]);
        judge->trial[slot] += step;
        if (scale.spread > 0) {
            along += step / scale.spread / (k + 1);
            outwards +=
                step * (judge->values[slot] + step / 2 - scale.centre) / (scale.spread * scale.spread);
        }
    }
    double change = density_change(judge, probe);
    undo_trial(judge, probe);
    double measures[] = {
        [LOCATION] = along, [SPREAD] = outwards, [DENSITY] = fabs(change) < 1e-9 ? 0 : change};
    for (size_t m = 0; isfinite(change) && m < MEASURES; m++) {
        double expected = exp(fmin(change, 0)) * squash(measures[m]);
        probe->own->measures[m].sums[batch] += expected;
        if (probe->shared)
            probe->shared->measures[m].sums[batch] += expected;
    }
}

static bool is_cleared(const Tally *tally)
{
    return !tally || (tally->cleared[LOCATION] && tally->cleared[SPREAD] && tally->cleared[DENSITY]);
}

static const char *run(Judge *judge, size_t batch_length)
{
    size_t width = judge->graph->slot_count;
    for (size_t d = 0; d < BATCHES * batch_length; d++) {
        const char *fault = next_draw(judge);
        if (fault)
            return fault;
        for (guint k = 0; k < judge->probes->len; k++) {
            const Probe *probe = &g_array_index(judge->probes, Probe, k);
            if (is_cleared(probe->own) && is_cleared(probe->shared))
                continue;
            const double *a = judge->pilot + width * rng_below(&judge->rng, PILOT_DRAWS);
            const double *b = judge->pilot + width * rng_below(&judge->rng, PILOT_DRAWS);
            measure_step(judge, probe, a, b, d / batch_length);
            measure_step(judge, probe, b, a, d / batch_length);
        }
    }
    return NULL;
}

/* Clears the measures that lie within `limit` errors of 0, and describes the worst of the others. */
static const char *weigh(Judge *judge, double limit)
{
    static const char *const names[MEASURES] = {"location", "spread", "density"};
    const char *worst = NULL;
    double most = 0;
    for (guint t = 0; t < judge->tallies->len; t++) {
        Tally *tally = judge->tallies->pdata[t];
        for (size_t m = 0; m < MEASURES; m++) {
            Estimate estimate = batches_estimate(&tally->measures[m], 1);
            tally->measures[m] = (Batches){0};
            tally->cleared[m] |= fabs(estimate.mean) <= limit * estimate.error + 1e-9;
            if (!tally->cleared[m] && !(fabs(estimate.mean / estimate.error) < most)) {
                most = fabs(estimate.mean / estimate.error);
                worst = arena_printf(test_arena(), "the %s of %s is off by %.1f standard errors", names[m],
                                     tally->name, most);
            }
        }
    }
    return worst;
}

/* Other moves would hide much of a Hamiltonian move's error. */
static void rest_for_good(Sampler *sampler)
{
    const Plan *plan = sampler_plan(sampler);
    for (uint32_t k = 0; k < plan->step_count; k++)
        if (plan->steps[k].rest && sampler_values(sampler, 0)[plan->steps[k].rest] != 0)
            sampler_values(sampler, 0)[plan->steps[k].rest] = 1e15;
}

const char *balance_fault(const Graph *sampled, const Graph *judged, SamplerOptions options)
{
    Arena *arena = test_arena();
    options.warmup = WARMUP;
    size_t width = judged->slot_count;
    double *pilot = ARENA_NEW(test_arena(), double, PILOT_DRAWS *width);
    Judge judge = {.graph = judged,
                   .sampler = test_sampler(sampled, options),
                   .unknowns = test_unknowns(judged),
                   .rng = rng_stream(options.seed, STREAM_STUDY, 0, 0),
                   .probes = arena_list(arena, sizeof(Probe)),
                   .tallies = arena_pointers(arena),
                   .pilot = pilot,
                   .scales = ARENA_NEW(arena, Scale, width),
                   .values = arena_copy(arena, judged->values, width, sizeof(double)),
                   .trial = ARENA_NEW(arena, double, width),
                   .densities = ARENA_NEW(arena, double, judged->table.node_count),
                   .scratch = ARENA_NEW(arena, double, judged->table.scratch_length)};
    cr_assert_gt(judge.unknowns.count, 0);
    if (options.seed % 2)
        rest_for_good(judge.sampler);
    add_probes(&judge);
    size_t densities = 0;
    for (guint k = 0; k < judge.probes->len; k++)
        densities += 2 * g_array_index(judge.probes, Probe, k).nodes->len;
    size_t batch_length = CLAMP(DENSITIES_A_RUN / BATCHES / (densities + 1), LEAST_BATCH, LONGEST_BATCH);
    const char *fault = run_pilot(&judge);
    fault = fault ? fault : run(&judge, batch_length);
    if (!fault && weigh(&judge, SUSPECT)) {
        fault = run(&judge, SECOND_RUN_TIMES * batch_length);
        fault = fault ? fault : weigh(&judge, GUILTY);
    }
    sampler_free(judge.sampler);
    return fault;
}

static bool has_step(const char *plan, const char *step)
{
    g_auto(GStrv) lines = g_strsplit(plan, "\n", -1);
    g_autofree char *pattern = g_strconcat(step, "*", NULL);
    for (char **line = lines; *line; line++)
        if (g_pattern_match_simple(pattern, *line))
            return true;
    return false;
}

const Plan *expect_invariant(Invariance test)
{
    const Graph *graph = problem_graph(test.problem);
    const Plan *plan = test_plan(graph, test.without);
    const char *text = test_plan_text(plan);
    cr_assert(test.steps[0], "the test names no updater");
    for (size_t k = 0; k < G_N_ELEMENTS(test.steps) && test.steps[k]; k++)
        cr_expect(has_step(text, test.steps[k]), "no \"%s\" in:%sof:\n%s", test.steps[k], text,
                  test.problem.model);
    const char *fault =
        balance_fault(graph, graph, (SamplerOptions){.without = test.without, .seed = test.problem.seed});
    cr_expect(!fault, "%s, under:%sof:\n%s", fault, text, test.problem.model);
    return plan;
}

Problem controlled_problem(Controlled model, const char *constant, uint64_t seed)
{
    g_autoptr(GString) text = g_string_new(model.model);
    g_string_replace(text, "@", constant, 0);
    const char *simulated = model.simulated ? model.simulated : "y";
    return (Problem){arena_printf(test_arena(), "%s", text->str), model.data, *simulated ? simulated : NULL,
                     .seed = seed};
}

void expect_control_fails(Controlled model)
{
    Problem right = controlled_problem(model, "1", 1), wrong = controlled_problem(model, "1.6", 1);
    right.data = wrong.data = right.simulated ? problem_simulate(right).data : right.data;
    right.simulated = wrong.simulated = NULL;
    const char *fault =
        balance_fault(problem_graph(wrong), problem_graph(right), (SamplerOptions){.seed = 1});
    cr_expect(fault && strstr(fault, "standard errors"), "%s: %s", right.model, fault);
}
