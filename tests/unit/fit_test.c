#include "sample/columns.h"
#include "sample/evidence.h"
#include "sample/fit.h"
#include "tests/support/model.h"

#include <criterion/criterion.h>
#include <math.h>

typedef struct {
    Arena *arena;
    Diags *diags;
    Model *model;
} Workspace;

static Workspace bench_new(const char *text)
{
    return (Workspace){arena_new(), diags_new(), test_model((TestModel){.model = text, .data = "y <- 3"})};
}

static void bench_free(Workspace *bench)
{
    diags_free(bench->diags);
    arena_free(bench->arena);
}

static Fit *fitted(Workspace *bench, const FitOptions *options, FitStatus status)
{
    Fit *fit = fit_new(bench->model->graph, model_default_monitors(bench->model), options, bench->diags);
    cr_assert(fit && fit_start(fit, NULL, bench->diags));
    cr_assert_eq(fit_run(fit, bench->diags), status);
    return fit;
}

#define ONE_MEAN "model { y ~ dnorm(mu, 1)\n mu ~ dnorm(1, 1) }"

Test(fit, runs_to_convergence_with_no_folder)
{
    Workspace bench = bench_new(ONE_MEAN);
    FitOptions options = fit_default_options();
    options.ess = 7500;
    Fit *fit = fitted(&bench, &options, FIT_DONE);
    cr_expect(fit->verdict.converged && fit->verdict.least_ess > 7500);
    cr_expect_eq(fit_iterations(fit), 2200); /* the third check: 1000, 1500, 2200 */
    cr_expect_float_eq(fit->statistics[0].mean, 2, 4 * fit->statistics[0].mcse_mean);
    cr_expect_float_eq(fit->statistics[0].sd, sqrt(0.5), 0.02);
    cr_expect_null(fit->monitored->sink);
    fit_free(fit);
    bench_free(&bench);
}

Test(fit, keeps_from_the_asked_number_of_draws_to_twice_that)
{
    static const uint64_t cases[][2] = {{7, 1}, {200, 1}, {201, 2}, {401, 2}, {402, 4}, {30000, 256}};
    Workspace bench = bench_new(ONE_MEAN);
    FitOptions options = fit_default_options();
    options.kept_draws = 100;
    for (size_t k = 0; k < G_N_ELEMENTS(cases); k++) {
        options.iterations = cases[k][0];
        Fit *fit = fitted(&bench, &options, FIT_DONE);
        uint64_t stride = fit->unknowns->stride, rows = draws_rows(fit->unknowns);
        cr_expect(stride == cases[k][1] && rows == cases[k][0] / stride, "case %zu", k);
        double kept = 0, monitored = 1;
        draws_read(fit->unknowns, 3, (Indices){rows / 2, 1}, (Indices){0, 1}, &kept, bench.diags);
        draws_read(fit->monitored, 3, (Indices){(rows / 2 + 1) * stride - 1, 1}, (Indices){0, 1}, &monitored,
                   bench.diags);
        cr_expect_eq(kept, monitored);
        fit_free(fit);
    }
    bench_free(&bench);
}

Test(fit, thinning_does_not_cut_the_stored_draws)
{
    static const uint64_t cases[][2] = {{1000, 100}, {999, 124}, {150, 150}, {4000, 200}};
    Workspace bench = bench_new(ONE_MEAN);
    FitOptions options = fit_default_options();
    options.kept_draws = 100;
    options.thin = 10;
    for (size_t k = 0; k < G_N_ELEMENTS(cases); k++) {
        options.iterations = cases[k][0];
        Fit *fit = fitted(&bench, &options, FIT_DONE);
        cr_expect_eq(draws_rows(fit->unknowns), cases[k][1], "case %zu", k);
        cr_expect_eq(draws_rows(fit->monitored), cases[k][0] / 10);
        fit_free(fit);
    }
    bench_free(&bench);
}

Test(fit, a_run_that_never_converges_thins_itself)
{
    Workspace bench = bench_new(ONE_MEAN);
    FitOptions options = fit_default_options();
    options.sampler.chains = 1;
    Fit *fit = fit_new(bench.model->graph, model_default_monitors(bench.model), &options, bench.diags);
    cr_assert(fit && fit_start(fit, NULL, bench.diags));
    fit->goal = options.sampler.warmup + 300000; /* as after many failed checks */
    while (fit->sweeps < fit->goal)
        cr_assert_eq(fit_step(fit, bench.diags), FIT_RUNNING);
    cr_expect(fit->monitored->stride == 4 && draws_rows(fit->monitored) == 75000);
    fit_free(fit);
    bench_free(&bench);
}

Test(fit, stops_when_asked)
{
    Workspace bench = bench_new(ONE_MEAN);
    FitOptions options = fit_default_options();
    atomic_bool stop = true;
    options.sampler.stop = &stop;
    Fit *fit = fit_new(bench.model->graph, model_default_monitors(bench.model), &options, bench.diags);
    cr_expect_not(fit_start(fit, NULL, bench.diags));
    stop = false;
    cr_assert(fit_start(fit, NULL, bench.diags));
    stop = true;
    cr_expect_eq(fit_run(fit, bench.diags), FIT_STOPPED);
    fit_free(fit);
    cr_expect_eq(diags_error_count(bench.diags), 0);
    bench_free(&bench);
}

Test(fit, only_a_continuous_node_that_never_moves_in_some_chain_is_named)
{
    Workspace bench =
        bench_new("model { y ~ dnorm(a + b[1] + b[2] + c + k, 1)\n a ~ dnorm(0, 1)\n c ~ dnorm(0, 1)\n"
                  "b[1:2] ~ ddirch(c(1, 1))\n k ~ dbern(0.5) }");
    const Graph *graph = bench.model->graph;
    SlotList sampled = columns_sampled(bench.arena, graph);
    const char *const *names = columns_names(bench.arena, graph, sampled);
    Draws *draws = draws_new(2, sampled.count, 1);
    for (uint32_t chain = 0; chain < 2; chain++)
        for (int row = 0; row < 8; row++) {
            double *values = draws_add(draws, chain);
            for (size_t k = 0; k < sampled.count; k++)
                values[k] = (!strcmp(names[k], "a") && row == 3) || (!strcmp(names[k], "b[2]") && row == 1) ||
                            (!strcmp(names[k], "c") && row == 1 && chain == 0);
        }
    Sampler *sampler = sampler_new(graph, &(SamplerOptions){.chains = 2, .threads = 2}, bench.diags);
    ConvergenceEvidence evidence = {.ess = 400, .draws = 8};
    cr_assert(evidence_gather(bench.arena, sampler, (SlotDraws){graph, draws, {0}},
                              (SlotDraws){graph, draws, sampled}, &evidence, bench.diags));
    cr_assert_eq(evidence.unmoved.count, 1);
    cr_expect_str_eq(evidence.unmoved.shown[0], "c");
    sampler_free(sampler);
    draws_free(draws);
    bench_free(&bench);
}

Test(fit, columns_are_found_by_name_when_slots_move)
{
    Workspace first = bench_new("model { y ~ dnorm(b[1, 2] + b[2, 1] + b[2, 2] + m, 1)\n m ~ dnorm(0, 1)\n"
                                "b[1, 2] ~ dnorm(0, 1)\n b[2, 1] ~ dnorm(0, 1)\n b[2, 2] ~ dnorm(0, 1) }");
    Workspace moved =
        bench_new("model { a ~ dnorm(0, 1)\n for (i in 1:2) { for (j in 1:2) { b[i, j] ~ dnorm(0, 1) } }\n"
                  "m ~ dnorm(0, 1)\n y ~ dnorm(m, 1) }");
    Workspace other =
        bench_new("model { for (i in 1:4) { b[i] ~ dnorm(0, 1) }\n m ~ dnorm(0, 1)\n y ~ dnorm(m, 1) }");
    SlotList slots = columns_sampled(first.arena, first.model->graph), found;
    json_auto_t *description = columns_to_json(first.model->graph, slots);
    cr_assert(columns_from_json(moved.arena, moved.model->graph, description, &found));
    cr_assert(slots.count == 4 && found.count == 4);
    for (size_t k = 0; k < found.count; k++)
        cr_expect_str_eq(graph_slot_name(moved.model->graph, moved.arena, found.slots[k]),
                         graph_slot_name(first.model->graph, first.arena, slots.slots[k]));
    cr_expect(!columns_from_json(other.arena, other.model->graph, description, &found));
    bench_free(&first);
    bench_free(&moved);
    bench_free(&other);
}
