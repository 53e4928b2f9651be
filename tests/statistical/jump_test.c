/* Jumps between modes, against posteriors that are summed over a grid. */
#include "runtime/math/linalg.h"
#include "runtime/update/laplace.h"
#include "sample/fit.h"
#include "tests/support/balance.h"

#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

#define JUMPS ": jumps between modes"

/* Enough of each model for the keys to have several modes, and little enough for the test to be sharp. */
Test(jump, leaves_each_kind_of_target_invariant)
{
    static const char *const cases[][2] = {
        {"c ~ dunif(0, 8); for (j in 1:2) { l[j] ~ dgamma(2, 0.5) }\n"
         "for (t in 1:8) { y[t] ~ dpois(l[1 + step(t - c)]) }",
         "c, l[1:2]" JUMPS},
        {"k ~ dpois(4); a ~ dnorm(0, 1); w ~ dgamma(3, 3); for (t in 1:8) { y[t] ~ dnorm(a * step(t - k), w) "
         "}",
         "k, w" JUMPS},
        {"c[1] ~ dnorm(3, 0.1); c[2] ~ dgamma(5, 1) T(c[1], ); c[3] ~ dunif(c[2], c[2] + 5); a ~ dnorm(0, "
         "1)\n"
         "for (t in 1:8) { y[t] ~ dnorm(a * (step(t - c[1]) - step(t - c[2]) + step(t - c[3])), 2) }",
         "c[1:3]" JUMPS},
        {"g[1:3] ~ ddirch(c(2, 1, 2)); a ~ dnorm(0, 1)\n"
         "for (t in 1:8) { y[t] ~ dnorm(a * (step(t / 8 - g[1]) - step(t / 8 - g[1] - g[2])), 2) }",
         "g[1:3]" JUMPS},
        {"w ~ dunif(0.3, 3); a ~ dexp(1); for (t in 1:8) { y[t] ~ dpois(exp(1 + a * sin(w * t))) }",
         "w, a" JUMPS},
        {"c ~ dnorm(0, 1e-3); a ~ dnorm(1, 1); for (t in 1:8) { y[t] ~ dpois(exp(a * step(t - c))) }",
         "c, a" JUMPS},
        {"for (j in 1:7) { g[j] ~ dbern(0.4); b[j] ~ dnorm(0, 0.5) }\n"
         "for (t in 1:8) { y[t] ~ dbern(ilogit(inprod(g * b, sin(t * (1:7))))) }",
         "g[7], b[1:7]" JUMPS},
        {"c ~ dunif(0, 4); h ~ dnorm(0, 2); m ~ dnorm(1, 2); for (i in 1:9) { u[i] ~ dnorm(m, 4)\n"
         "for (t in 1:3) { y[i, t] ~ dpois(exp(u[i] + h * step(t - c))) } }",
         "c, h, m" JUMPS},
        {"c ~ dunif(0, 4); s ~ dgamma(4, 2); m ~ dnorm(0, 1); for (i in 1:9) { u[i] ~ dnorm(m, s)\n"
         "for (t in 1:3) { y[i, t] ~ dnorm(u[i] * max(t - c, 0), 1) } }",
         "c, s" JUMPS},
    };
    for (size_t k = 0; k < G_N_ELEMENTS(cases); k++)
        EXPECT_INVARIANT({.model = cases[k][0], NULL, "y", .seed = k}, {cases[k][1]});
}

Test(jump, is_not_made_for_a_subjects_change_point_or_a_predictor)
{
    static const char *const models[] = {
        "m ~ dnorm(2, 1); w ~ dunif(0, 1); for (i in 1:9) { c[i] ~ dnorm(m, 1); a[i] ~ dnorm(0, 1)\n"
        "for (t in 1:4) { y[i, t] ~ dnorm(a[i] * tanh((t - c[i]) / w), 1) } }",
        "a ~ dnorm(0, 1); b ~ dnorm(0, 1); l ~ dexp(1); for (t in 1:8) { y[t] ~ dpois(l * exp(a + b * t / "
        "8)) }",
        "s ~ dunif(0, 2); m ~ dnorm(0, 1); for (t in 1:8) { y[t] ~ dt(m, sd = s, 3) }",
        "p ~ dbeta(1, 1); m ~ dnorm(2, 1); for (t in 1:20) { z[t] ~ dbern(p); y[t] ~ dnorm(m * z[t], 1) }",
    };
    for (size_t k = 0; k < G_N_ELEMENTS(models); k++) {
        const Graph *graph = problem_graph((Problem){.model = models[k], NULL, "y"});
        cr_expect_null(strstr(test_plan_text(test_plan(graph, 0)), JUMPS), "%s", models[k]);
    }
}

enum { ROWS = 40, CELLS = 2 * ROWS, PRECISIONS = 60, DATA_SETS = 6 };

static const double PRIOR_PRECISION = 0.04;

/* Two steps, or one kink. The change points are uniform on (0, ROWS), and in order. */
typedef struct {
    bool steps;
    double y[ROWS];
} Series;

static void fill_row(const Series *series, double t, const double c[2], double x[3])
{
    x[0] = 1;
    x[1] = series->steps ? t >= c[0] : fmin(t - c[0], 0) / 10;
    x[2] = series->steps ? t >= c[1] : fmax(t - c[0], 0) / 10;
}

/* With the coefficients and the precision, which is dgamma(1, 1), integrated out. */
static double likelihood(const Series *series, const double c[2])
{
    double xx[9] = {0}, xy[3] = {0}, yy = 0, total = 0;
    for (int r = 0; r < ROWS; r++) {
        double x[3];
        fill_row(series, r + 1, c, x);
        yy += series->y[r] * series->y[r];
        for (int k = 0; k < 9; k++)
            xx[k] += x[k % 3] * x[k / 3];
        for (int k = 0; k < 3; k++)
            xy[k] += x[k] * series->y[r];
    }
    for (int p = 0; p < PRECISIONS; p++) {
        double w = exp(-4 + 6.0 * p / PRECISIONS), root[9], u[3];
        for (int k = 0; k < 9; k++)
            root[k] = w * xx[k] + (k % 4 == 0) * PRIOR_PRECISION;
        for (int k = 0; k < 3; k++)
            u[k] = w * xy[k];
        cr_assert(linalg_cholesky(root, 3));
        linalg_solve_lower(root, 3, u);
        total += exp((ROWS / 2.0 + 1) * log(w) - w * (1 + yy / 2) +
                     (u[0] * u[0] + u[1] * u[1] + u[2] * u[2]) / 2) /
                 (root[0] * root[4] * root[8]);
    }
    return total;
}

/* Each change point's mass in each cell. A step's likelihood is the same all over a unit interval. */
static void exact_masses(const Series *series, double masses[2][CELLS])
{
    double total = 0;
    for (int i = 0; i < CELLS; i += 1 + series->steps) {
        for (int j = i; j < (series->steps ? CELLS : i + 1); j += 2) {
            double mass = likelihood(series, (double[]){(i + 0.5) / 2, (j + 0.5) / 2}) /
                          (1 + (series->steps && i == j));
            masses[0][i + series->steps] += mass;
            masses[1][j + series->steps] += mass;
            total += mass;
        }
    }
    for (int k = 0; k < 2 * CELLS; k++)
        masses[k / CELLS][k % CELLS] /= total;
}

static const Graph *graph_of(const Series *series)
{
    g_autoptr(GString) data = g_string_new("y\n");
    for (int r = 0; r < ROWS; r++)
        g_string_append_printf(data, "%.17g\n", series->y[r]);
    const char *curve = series->steps ? "b[2] * step(t - c[1]) + b[3] * step(t - c[2]), w) }; c[2] ~ "
                                        "dunif(0, 40); one ~ dbern(c[1] < c[2])"
                                      : "b[2] * min(t - c[1], 0) / 10 + b[3] * max(t - c[1], 0) / 10, w) }";
    const char *model = arena_printf(test_arena(),
                                     "model { for (t in 1:40) { y[t] ~ dnorm(b[1] + %s; c[1] ~ dunif(0, 40)\n"
                                     "w ~ dgamma(1, 1); for (k in 1:3) { b[k] ~ dnorm(0, 0.04) } }",
                                     curve);
    return test_model(
               (TestModel){.model = model, .data = data->str, .more_data = series->steps ? "one <- 1" : NULL})
        ->graph;
}

/* Sizes from nothing to plain. */
static Series random_series(bool steps, uint64_t seed)
{
    Rng rng = rng_stream(seed, STREAM_DATA, steps, 0);
    Series series = {.steps = steps};
    double b[3], c[2] = {ROWS * rng_uniform(&rng)}, size = exp(1.5 - 3 * rng_uniform(&rng));
    c[1] = ROWS * rng_uniform(&rng);
    for (int k = 0; k < 3; k++)
        b[k] = size * rng_normal(&rng);
    for (int r = 0; r < ROWS; r++) {
        double x[3];
        fill_row(&series, r + 1, c, x);
        series.y[r] = b[0] + b[1] * x[1] + b[2] * x[2] + rng_normal(&rng);
    }
    return series;
}

/* The largest gap between the distribution functions of a default fit and of the grid; NaN if it has not
 * converged. */
static double fit_distance(const Series *series, uint64_t seed, unsigned without)
{
    const Graph *graph = graph_of(series);
    Slots unknowns = test_unknowns(graph);
    FitOptions options = fit_default_options();
    options.sampler = (SamplerOptions){.without = without,
                                       .engine = ENGINE_INTERP,
                                       .chains = 4,
                                       .threads = 1,
                                       .seed = seed,
                                       .warmup = options.sampler.warmup};
    options.iterations = without ? 1000 : 0;
    g_autoptr(Diags) diags = diags_new();
    Fit *fit = fit_new(graph, (SlotList){unknowns.slots, unknowns.count}, &options, diags);
    cr_assert(fit && fit_start(fit, NULL, diags) && fit_run(fit, diags) != FIT_FAILED);
    double masses[2][CELLS] = {0}, distance = fit->verdict.converged || without ? 0 : NAN;
    exact_masses(series, masses);
    for (size_t k = 0, column = 0; k <= series->steps; k++, column++) {
        while (unknowns.slots[column] != test_slot(graph, "c[1]") + k)
            column++;
        DrawsCursor cursor = draws_cursor(fit->monitored, (Indices){column, 1});
        while (draws_next(&cursor, diags))
            masses[k][(int)(2 * *cursor.values) | series->steps] -= 0.25 / (double)draws_rows(fit->monitored);
        draws_cursor_end(&cursor);
        double gap = 0;
        for (int cell = 0; cell < CELLS; cell++) {
            gap += masses[k][cell];
            distance = fabs(gap) > distance ? fabs(gap) : distance;
        }
    }
    fit_free(fit);
    return distance;
}

/* RANDOM_SERIES=200 tries more of each kind, and prints what it finds. At an ESS of 400, a distance of 0.1
 * has a chance under 0.001. */
Test(jump, gives_the_exact_change_points_of_random_series)
{
    const char *wanted = g_getenv("RANDOM_SERIES");
    uint64_t count = wanted ? g_ascii_strtoull(wanted, NULL, 10) : DATA_SETS;
    for (int steps = 0; steps < 2; steps++) {
        double worst = 0;
        for (uint64_t seed = 1; seed <= count; seed++) {
            Series series = random_series(steps, seed);
            double distance = fit_distance(&series, seed, 0);
            cr_expect_lt(distance, 0.1, "series %d, steps %d: %g", (int)seed, steps, distance);
            worst = fmax(worst, distance);
        }
        if (wanted)
            printf("%s: the largest distance is %.3f\n", steps ? "two steps" : "one kink", worst);
    }
}

/* One clear step, which either change point can take. */
Test(jump, is_what_crosses_between_modes)
{
    Series series = random_series(true, 1);
    for (int r = 0; r < ROWS; r++)
        series.y[r] = 8 * (r >= 17) + 0.5 * sin(r * r);
    double worst = 0;
    for (uint64_t seed = 1; seed <= 4; seed++) {
        cr_expect_lt(fit_distance(&series, seed, 0), 0.1);
        worst = fmax(worst, fit_distance(&series, seed, WITHOUT_JUMPS));
    }
    cr_expect_gt(worst, 0.1, "the control crosses with no jumps");
}

static double skewed_log_density(void *context, const double *z)
{
    double shape = *(const double *)context, residual = (z[1] - 3 * z[0] - 40) / 0.01;
    return fmax(-INFINITY, shape * z[0] - exp(z[0]) - residual * residual / 2);
}

/* The log of a gamma variable, and a normal that is tied to it closely. */
Test(laplace, finds_an_integral_from_far_off)
{
    static const double shapes[][2] = {{200, 0.1}, {5, 0.3}}; /* each with its tolerance */
    for (size_t k = 0; k < G_N_ELEMENTS(shapes); k++) {
        double memory[] = {0, 40, 0, 0, 1, 0, 0, 1}, shape = shapes[k][0];
        LaplaceProblem problem = {skewed_log_density, &shape, false, -INFINITY};
        LaplaceFit fit = laplace_at(memory, 2);
        double got = laplace_improve(fit, skewed_log_density(&shape, memory), &problem);
        cr_expect_float_eq(got, lgamma(shape) + log(0.01) - log(2 * M_PI) / 2, shapes[k][1], "%g", got);
        double z[] = {1, 2}, there = laplace_standardise(fit, z), back = laplace_restore(fit, z);
        cr_expect_float_eq(back, there, 1e-12);
        cr_expect(fabs(z[0] - 1) < 1e-9 && fabs(z[1] - 2) < 1e-9);
    }
}
