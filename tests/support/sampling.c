#include "tests/support/sampling.h"

#include "explain/words.h"
#include "graph/slots_text.h"
#include <criterion/criterion.h>
#include <gsl/gsl_sort.h>
#include <gsl/gsl_statistics.h>
#include <math.h>

static const char *whole_model(Problem problem)
{
    return arena_printf(test_arena(), "model {\n%s\n}", problem.model);
}

static double *draw_forward(const Graph *graph, Rng *rng)
{
    double *values = arena_copy(test_arena(), graph->values, graph->slot_count, sizeof(double));
    double *scratch = ARENA_NEW(test_arena(), double, graph->table.scratch_length);
    for (uint32_t node = 0; node < graph->table.node_count; node++) {
        const Shape *shape = node_shape(&graph->table, node);
        if (shape->kind != SHAPE_RANDOM)
            node_compute(&graph->table, node, values, scratch);
        else if (shape->dist->id == DIST_FLAT)
            values[graph->table.nodes[node].slot] = rng_uniform(rng);
        else
            cr_assert(node_draw(&graph->table, node, rng, values, scratch), "%s cannot be drawn",
                      graph_node_name(graph, test_arena(), node));
    }
    return values;
}

static void append_variable(GString *text, const Variable *variable, const double *values, double missing,
                            Rng *rng)
{
    g_string_append_printf(text, "\n%s <- %s", variable->name, variable->rank > 1 ? "structure(c(" : "c(");
    for (uint32_t k = 0; k < variable->length; k++) {
        double value = values[variable->first + k];
        g_string_append(text, k ? "," : "");
        if (isnan(value) || (k > 0 && rng_uniform(rng) < missing))
            g_string_append(text, "NA");
        else
            g_string_append_printf(text, "%.17g", value);
    }
    for (uint32_t d = 0; variable->rank > 1 && d < variable->rank; d++)
        g_string_append_printf(text, "%s%u", d ? "," : "), .Dim = c(", variable->dims[d]);
    g_string_append(text, variable->rank > 1 ? "))" : ")");
}

Simulated problem_simulate(Problem problem)
{
    const Graph *graph =
        test_model((TestModel){.model = whole_model(problem), .data = problem.data, .prior_only = true})
            ->graph;
    Rng rng = rng_stream(problem.seed, STREAM_DATA, 0, 0);
    const double *values = draw_forward(graph, &rng);
    GString *text = g_string_new(problem.data);
    g_auto(GStrv) names = g_strsplit(problem.simulated, " ", -1);
    for (char **name = names; *name; name++) {
        cr_assert(graph_variable(graph, *name), "there is no %s", *name);
        append_variable(text, graph_variable(graph, *name), values, problem.missing, &rng);
    }
    return (Simulated){arena_adopt(test_arena(), g_string_free(text, FALSE), g_free), graph, values};
}

const Graph *problem_graph(Problem problem)
{
    return test_graph(whole_model(problem),
                      problem.simulated ? problem_simulate(problem).data : problem.data);
}

static Diags *lasting_diags(void)
{
    return arena_adopt(test_arena(), diags_new(), (GDestroyNotify)diags_free);
}

const Plan *test_plan(const Graph *graph, unsigned without)
{
    Diags *diags = lasting_diags();
    const Plan *plan = plan_build(test_arena(), graph, without, diags);
    cr_assert(plan, "%s", diags_take_text(diags));
    return plan;
}

const char *test_plan_text(const Plan *plan)
{
    GString *text = g_string_new("\n");
    for (uint32_t k = 0; k < plan->step_count; k++) {
        const Move *move = &plan->list->moves[k];
        g_string_append_printf(text, "%s: %s (%u) %s\n",
                               graph_slots_text(plan->graph, test_arena(), move->moved),
                               words_method(test_arena(), move), words_side_by_side(plan->list, move),
                               words_reason(test_arena(), plan->list, move));
    }
    return arena_adopt(test_arena(), g_string_free(text, FALSE), g_free);
}

Sampler *test_sampler(const Graph *graph, SamplerOptions options)
{
    options.chains = MAX(options.chains, 1);
    options.threads = MAX(options.threads, 1);
    options.engine = options.engine == ENGINE_AUTO ? ENGINE_INTERP : options.engine;
    Diags *diags = lasting_diags();
    Sampler *sampler = sampler_new(graph, &options, diags);
    cr_assert(sampler, "%s", diags_take_text(diags));
    sampler_expect(sampler, options.warmup, diags);
    cr_assert(sampler_start(sampler, NULL, diags), "%s", diags_take_text(diags));
    for (uint64_t sweep = 0; sweep < options.warmup * options.chains; sweep++)
        sampler_sweep(sampler, sweep % options.chains);
    return sampler;
}

Slots test_unknowns(const Graph *graph)
{
    GArray *slots = arena_list(test_arena(), sizeof(Slot));
    for (Slot slot = 0; slot < graph->slot_count; slot++)
        if (graph->slot_kind[slot] == SLOT_UNKNOWN && graph->live[graph->slot_node[slot]])
            g_array_append_val(slots, slot);
    return (Slots){(Slot *)slots->data, slots->len};
}

Estimate batches_estimate(const Batches *batches, size_t batch_length)
{
    return (Estimate){gsl_stats_mean(batches->sums, 1, BATCHES) / batch_length,
                      gsl_stats_sd(batches->sums, 1, BATCHES) / sqrt(BATCHES) / batch_length};
}

Scale scale_of(double *numbers, size_t count)
{
    gsl_sort(numbers, 1, count);
    double centre = numbers[count / 2];
    return (Scale){centre, gsl_stats_absdev_m(numbers, 1, count, centre)};
}
