/* Each model has two unknowns to integrate out, a and b, and one parameter, theta. The reference is a sum
 * over a fine grid, by the plain path. */
#include "graph/derive.h"
#include "integrate/integral.h"
#include "tests/support/model.h"

#include <criterion/criterion.h>
#include <math.h>

enum { DRAWS = 1000 };

typedef struct {
    const char *name;
    double first, step;
    size_t count;
} Side;

typedef struct {
    const char *model, *data;
    Side a, b;
    bool exact;
} Example;

static const double THETAS[] = {0.9, 1.1};

/* Returns the log of the integral, and draws every other state of the sample, from `first` on. */
static double sum_grid(const Graph *graph, Example example, size_t first, Sample *sample)
{
    Slot a = test_slot(graph, example.a.name), b = test_slot(graph, example.b.name);
    size_t cells = example.a.count * example.b.count;
    g_autofree double *values = g_memdup2(graph->values, graph->slot_count * sizeof(double));
    g_autofree double *scratch = g_new(double, graph->table.scratch_length), *below = g_new(double, cells);
    values[test_slot(graph, "theta")] = THETAS[first];
    double total = 0;
    for (size_t step = 0, state = first; step < 2 * cells; step++) {
        size_t cell = step % cells, row = cell / example.a.count;
        values[a] = example.a.first + example.a.step * (double)(cell % example.a.count);
        values[b] = example.b.first + example.b.step * (double)row;
        derive_stored(graph, values, scratch);
        if (step < cells)
            below[cell] = total += exp(test_log_density(graph, values));
        for (; step >= cells && state < DRAWS && below[cell] > total * ((double)state + 0.5) / DRAWS;
             state += 2)
            sample_set(sample, state, values);
    }
    return log(total * example.a.step * example.b.step);
}

static Integral integrate(const Graph *graph, const Sample *sample, const char *const *names)
{
    Arena *arena = test_arena();
    GArray *unknowns = arena_list(arena, sizeof(Slot));
    for (; *names; names++)
        g_array_append_vals(unknowns, &(Slot){test_slot(graph, *names)}, 1);
    Integration integration = {graph, sample, sample, *workspaces_new(arena, graph, 1), 1, false, false};
    return integral_compute(arena, &integration,
                            (Scope){unknowns, arena_list(arena, sizeof(uint32_t)), NULL});
}

static void expect_integral(Example example)
{
    g_autofree char *text = g_strdup_printf("model { theta ~ dunif(0.5, 1.5)\n%s }", example.model);
    const Graph *graph = test_graph(text, example.data);
    Sample *sample = sample_new(test_arena(), graph, DRAWS, 1);
    const double expected[] = {sum_grid(graph, example, 0, sample), sum_grid(graph, example, 1, sample)};
    sample_finish(sample);
    Integral integral = integrate(graph, sample, (const char *[]){example.a.name, example.b.name, NULL});
    cr_assert_null(integral.failure, "%s", integral.failure);
    cr_expect_eq(integral.variance == 0, example.exact);
    cr_expect_leq(sqrt(integral.variance), 0.05);
    double grid_error = example.exact ? 1e-8 : 2e-3, mean = 0, squares = 0;
    for (size_t s = 0; s < DRAWS; s++) {
        mean += (integral.values[s] - expected[s % 2]) / DRAWS;
        squares += pow(integral.values[s] - expected[s % 2], 2) / DRAWS;
    }
    cr_expect_leq(fabs(mean), grid_error + 4 * sqrt(integral.mean_variance), "off by %g", mean);
    cr_expect_leq(sqrt(squares), grid_error + 3 * sqrt(integral.variance), "errors of %g", sqrt(squares));
}

#define WIDE(name)                                                                                           \
    {                                                                                                        \
        name, -8, 0.08, 200                                                                                  \
    }
#define VISITS "t <- c(-2, -1, 0, 1, 2)\ny <- c(0.3, 1.2, -0.4, 0.8, 1.9)\n"

Test(integral, is_exact_for_linear_effects)
{
    expect_integral((Example){"a ~ dnorm(1, theta); b ~ dnorm(a / 2, 2)\n"
                              "for (r in 1:5) { y[r] ~ dnorm(a + b * t[r] + theta, theta + step(t[r])) }",
                              VISITS, WIDE("a"), WIDE("b"), true});
}

Test(integral, is_exact_for_a_missing_element_and_a_lognormal)
{
    expect_integral(
        (Example){"a ~ dnorm(0, 1); y[1:2] ~ dmnorm(c(a, 2 * a), cov = theta * S); w ~ dlnorm(a, 3)",
                  "y <- c(0.5, NA)\nw <- 1.7\nS <- structure(c(1, 0.6, 0.6, 1), .Dim = c(2L, 2L))", WIDE("a"),
                  WIDE("y[2]"), true});
}

Test(integral, mixes_a_change_point_with_a_linear_effect)
{
    expect_integral((Example){"a ~ dnorm(0, 1); b ~ dnorm(0, theta)\n"
                              "for (r in 1:5) { y[r] ~ dnorm(a * max(t[r] - b, 0), 2 * theta) }",
                              VISITS,
                              {"a", -6, 0.03, 400},
                              WIDE("b"),
                              false});
}

Test(integral, finds_four_modes_of_two_correlated_unknowns)
{
    expect_integral((Example){"a ~ dnorm(0.3, 0.3); b ~ dnorm(a / 2, 0.3 * theta)\n"
                              "y ~ dnorm(abs(a), 16); z ~ dnorm(abs(b), 16 * theta)",
                              "y <- 2\nz <- 3", WIDE("a"), WIDE("b"), false});
}

Test(integral, follows_a_prior_that_narrows_with_the_parameter)
{
    const Model *model = test_model((TestModel){
        .model = "model { s ~ dexp(1); a ~ dnorm(3 * s, sd = s); y ~ dpois(exp(a)) }", .data = "y <- 1"});
    const Graph *graph = model->graph;
    double *values = test_values(model, "s <- 1");
    Sample *sample = sample_new(test_arena(), graph, DRAWS, 1);
    Rng rng = rng_stream(1, STREAM_DATA, 0, 0);
    for (size_t s = 0; s < DRAWS; s++) {
        double sd = values[test_slot(graph, "s")] = s % 10 ? 0.3 * rng_uniform(&rng) : 1e-7;
        values[test_slot(graph, "a")] = sd * (3 + rng_normal(&rng));
        sample_set(sample, s, values);
    }
    sample_finish(sample);
    Integral integral = integrate(graph, sample, (const char *[]){"a", NULL});
    cr_assert_null(integral.failure);
    for (size_t s = 0; s < DRAWS; s += 10)
        cr_expect_float_eq(integral.values[s], -1, 4 * sqrt(integral.variance));
}

Test(integral, sums_a_discrete_unknown)
{
    expect_integral((Example){"a ~ dbern(theta / 2); b ~ dnorm(0, 1)\n"
                              "for (r in 1:5) { y[r] ~ dnorm(b + a * t[r] / 2, 1) }",
                              VISITS,
                              {"a", 0, 1, 2},
                              WIDE("b"),
                              true});
}

Test(integral, counts_a_censored_value_by_its_probability)
{
    expect_integral((Example){"a ~ dnorm(0, 1); b ~ dnorm(a, theta) C(1, ); y ~ dnorm(a, 1)",
                              "y <- 0.2",
                              WIDE("a"),
                              {"b", 1.01, 0.02, 400},
                              false});
}

Test(integral, takes_bounded_unknowns_and_counts)
{
    expect_integral((Example){"a ~ dgamma(3, 2 * theta); b ~ dnorm(0, 1) T(-1, 1); y ~ dpois(a * exp(b))",
                              "y <- 3",
                              {"a", 0.02, 0.04, 400},
                              {"b", -0.99, 0.02, 100},
                              false});
}

Test(integral, leaves_tables_and_array_functions_to_the_plain_path)
{
    expect_integral((Example){"for (k in 1:70) { p[k] <- k; m[k] <- theta * k / 35 }\n"
                              "a ~ dcat(p); b ~ dnorm(0, 1); s[1:2] <- sort(c(b, theta))\n"
                              "y ~ dnorm(m[a] + s[1], 4)",
                              "y <- 1",
                              {"a", 1, 1, 70},
                              WIDE("b"),
                              false});
}

Test(integral, keeps_its_digits_with_a_large_offset_and_a_tiny_variance)
{
    const Model *model = test_model((TestModel){
        .model = "model { v ~ dexp(1); a ~ dnorm(1e9, var = v); for (r in 1:2) { y[r] ~ dnorm(a, 1) } }",
        .data = "y <- c(1000000001, 999999998)"});
    Sample *sample = sample_new(test_arena(), model->graph, 1, 1);
    sample_set(sample, 0, test_values(model, "v <- 1e-20\na <- 1000000003"));
    sample_finish(sample);
    Integral integral = integrate(model->graph, sample, (const char *[]){"a", NULL});
    cr_expect_float_eq(*integral.values, -log(2 * M_PI) - 2.5, 1e-8);
}

Test(integral, fails_rather_than_guess)
{
    const Model *model = test_model((TestModel){
        .model = "model { a ~ dt(0, 1, 3); y ~ dnorm(a, 1e12); p[1:2] ~ dmulti(c(1, 1), 2); z ~ dcat(p) }",
        .data = "y <- 0.123\nz <- 1"});
    Sample *sample = sample_new(test_arena(), model->graph, 8, 1);
    for (size_t s = 0; s < sample->count; s++)
        sample_set(sample, s, test_values(model, s % 2 ? "a <- 5\np <- c(1, 1)" : "a <- -5\np <- c(1, 1)"));
    sample_finish(sample);
    cr_expect_str_eq(integrate(model->graph, sample, (const char *[]){"a", NULL}).failure,
                     "the integral over a did not settle");
    cr_expect_str_eq(integrate(model->graph, sample, (const char *[]){"p[1]", "p[2]", NULL}).failure,
                     "p[1:2] cannot be integrated out: dmulti ties its elements together");
}
