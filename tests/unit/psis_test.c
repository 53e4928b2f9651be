#include "runtime/math/rng.h"
#include "stats/psis.h"

#include <criterion/criterion.h>
#include <glib.h>
#include <math.h>

static void expect_case(char *heading, char *numbers)
{
    size_t chains = strtoul(heading, &heading, 10), count = chains * strtoul(heading, &heading, 10);
    double r_eff = strtod(heading, &heading);
    g_autofree double *values = g_new(double, count);
    for (size_t s = 0; s < count; s++)
        values[s] = strtod(numbers, &numbers) / 1000;
    Series series = {values, count, chains};
    LeaveOut out = psis_leave_out(series, r_eff);
    double p_waic = series_variance(series);
    const double got[] = {out.elpd, out.pareto_k, series_log_mean_exp(series) - p_waic, p_waic, out.log_cpo};
    for (size_t k = 0; k < G_N_ELEMENTS(got); k++) {
        double expected = strtod(heading, &heading);
        cr_expect_float_eq(got[k], expected, 1e-9, "figure %zu is %.12g, not %.12g", k, got[k], expected);
    }
    cr_expect_float_eq(series_efficiency(series), r_eff, 0.05 * r_eff);
    cr_expect_eq(out.reliable, out.pareto_k < fmin(0.7, 1 - 1 / log10((double)count)));
}

Test(psis, agrees_with_loo)
{
    g_autofree char *text = NULL;
    cr_assert(g_file_get_contents("tests/data/psis_reference.txt", &text, NULL, NULL));
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    cr_assert_eq(g_strv_length(lines), 11);
    for (char **line = lines; line[1]; line += 2)
        expect_case(line[0], line[1]);
}

Test(psis, trusts_a_constant_and_rejects_an_impossible_draw)
{
    double values[100];
    for (size_t s = 0; s < G_N_ELEMENTS(values); s++)
        values[s] = -3;
    Series series = {values, G_N_ELEMENTS(values), 2};
    LeaveOut out = psis_leave_out(series, series_efficiency(series));
    cr_expect(out.reliable);
    cr_expect_float_eq(out.elpd, -3, 1e-12);
    values[7] = -INFINITY;
    cr_expect_not(psis_leave_out(series, 1).reliable);
}

/* mu ~ N(0, 1) without y, and y ~ N(mu, 1). */
static LeaveOut bridge_for(double y)
{
    enum { DRAWS = 4000 };
    g_autofree double *with = g_new(double, DRAWS), *without = g_new(double, DRAWS);
    Rng rng = rng_stream(1, STREAM_DATA, 0, 0);
    for (size_t s = 0; s < DRAWS; s++) {
        with[s] = -0.5 * (log(2 * M_PI) + pow(y / 2 - M_SQRT1_2 * rng_normal(&rng), 2));
        without[s] = -0.5 * (log(2 * M_PI) + pow(y - rng_normal(&rng), 2));
    }
    return psis_bridge((Series){with, DRAWS, 1}, (Series){without, DRAWS, 1});
}

Test(psis, bridges_two_posteriors_only_where_they_overlap)
{
    LeaveOut out = bridge_for(7);
    cr_expect(out.reliable);
    cr_expect_float_eq(out.elpd, -0.5 * log(4 * M_PI) - 49.0 / 4, 4 * out.mcse);
    cr_expect_not(bridge_for(30).reliable);
}
