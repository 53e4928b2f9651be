#include "runtime/math/rng.h"
#include "stats/diagnostics.h"
#include "stats/order.h"

#include <criterion/criterion.h>
#include <glib.h>
#include <math.h>

static Statistics statistics_of(const double *draws, size_t chains, size_t length)
{
    Diagnoser *diagnoser = diagnoser_new(chains, length);
    diagnose(diagnoser, draws); /* what one call leaves behind must not change the next */
    Statistics statistics = diagnose(diagnoser, draws);
    diagnoser_free(diagnoser);
    return statistics;
}

static void expect_case(char *const *lines)
{
    char *at = strchr(lines[0], ' ');
    size_t chains = strtoul(at, &at, 10), length = strtoul(at, &at, 10);
    double offset = strtod(at, &at), scale = strtod(at, &at);
    double *draws = g_new(double, chains *length);
    at = lines[2];
    for (size_t i = 0; i < chains * length; i++)
        draws[i] = offset + strtod(at, &at) * scale;
    Statistics s = statistics_of(draws, chains, length);
    g_free(draws);
    double got[] = {s.mean, s.sd, s.lower, s.median, s.upper, s.mcse_mean, s.ess_bulk, s.ess_tail, s.rhat};
    at = lines[1];
    for (size_t k = 0; k < G_N_ELEMENTS(got); k++) {
        double want = strtod(at, &at);
        bool location = k == 0 || (k >= 2 && k <= 4);
        double allowed = location ? 1e-15 * fabs(want) + 1e-13 * s.sd : 1e-9 * fabs(want);
        cr_expect(isnan(want) ? isnan(got[k]) : fabs(got[k] - want) <= allowed,
                  "%s: statistic %zu is %.17g, not %.17g", lines[0], k, got[k], want);
    }
}

Test(diagnostics, agree_with_the_posterior_package)
{
    g_autofree char *text = NULL;
    cr_assert(g_file_get_contents("tests/data/diagnostics_reference.txt", &text, NULL, NULL));
    g_auto(GStrv) lines = g_strsplit(g_strchomp(text), "\n", -1);
    size_t count = g_strv_length(lines);
    cr_assert(count >= 60 && count % 3 == 0);
    for (size_t k = 0; k < count; k += 3)
        expect_case(lines + k);
}

Test(diagnostics, do_not_depend_on_the_units)
{
    double draws[400], tiny[400];
    Rng rng = rng_stream(1, STREAM_DATA, 0, 0);
    for (size_t i = 0; i < 400; i++) {
        draws[i] = rng_normal(&rng);
        tiny[i] = ldexp(draws[i], -200);
    }
    Statistics a = statistics_of(draws, 4, 100), b = statistics_of(tiny, 4, 100);
    cr_expect(a.rhat == b.rhat && a.ess_bulk == b.ess_bulk && a.ess_tail == b.ess_tail);
    cr_expect_eq(ldexp(a.mcse_mean, -200), b.mcse_mean);
}

Test(diagnostics, chains_stuck_apart_have_an_infinite_rhat)
{
    double draws[60];
    for (size_t i = 0; i < 60; i++)
        draws[i] = 0.1 * pow(3, floor((double)i / 20));
    cr_expect(isinf(statistics_of(draws, 3, 20).rhat));
}

Test(diagnostics, odd_values_and_few_draws_give_no_false_figure)
{
    double draws[] = {3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, INFINITY};
    Statistics infinite = statistics_of(draws, 2, 6);
    cr_expect(infinite.mean == INFINITY && infinite.median == 4.5 && isnan(infinite.mcse_mean));
    cr_expect(isfinite(infinite.ess_bulk) && isfinite(infinite.rhat));
    draws[4] = NAN;
    Statistics undefined = statistics_of(draws, 2, 6);
    cr_expect(isnan(undefined.mean) && isnan(undefined.median) && isnan(undefined.rhat));
    Statistics one = statistics_of(draws, 1, 1);
    cr_expect(one.mean == 3 && one.lower == 3 && isnan(one.sd) && isnan(one.rhat));
    cr_expect(isnan(statistics_of(draws, 4, 0).mean));
}

static double awkward_value(Rng *rng, int kind)
{
    double z = rng_normal(rng);
    switch (kind) {
    case 0: return z;
    case 1: return round(z) * 0.5; /* ties, and zeros of both signs */
    case 2: return z * exp(200 * rng_normal(rng));
    case 3: return z * 1e-3 + (rng_uniform(rng) < 0.5 ? 1e9 : 0); /* too close for the leading bits */
    default: return z * 1e-320;
    }
}

Test(diagnostics, sorting_and_folding_are_exact)
{
    Rng rng = rng_stream(2, STREAM_DATA, 0, 0);
    for (int trial = 0; trial < 100; trial++) {
        enum { MOST = 3000 };
        size_t n = 1 + rng_below(&rng, MOST);
        double x[MOST];
        Ordered sorted[MOST], folded[MOST];
        uint64_t scratch[2 * MOST];
        int seen[MOST] = {0};
        for (size_t i = 0; i < n; i++)
            x[i] = awkward_value(&rng, trial % 5);
        order_sort(x, n, sorted, scratch);
        double centre = order_quantile(sorted, n, 0.5);
        order_fold(sorted, n, centre, folded);
        bool right = true;
        for (size_t i = 0; i < n; i++) {
            seen[sorted[i].index] += 1;
            seen[folded[i].index] += 2;
            right &=
                sorted[i].value == x[sorted[i].index] && folded[i].value == fabs(x[folded[i].index] - centre);
            right &=
                i == 0 || (sorted[i - 1].value <= sorted[i].value && folded[i - 1].value <= folded[i].value);
        }
        for (size_t i = 0; i < n; i++)
            right &= seen[i] == 3;
        cr_assert(right, "trial %d", trial);
    }
}

static Modes modes_of(double (*draw)(Rng *))
{
    enum { LENGTH = 1000 };
    double draws[4 * LENGTH];
    Rng rng = rng_stream(1, STREAM_DATA, 0, 0);
    for (size_t k = 0; k < G_N_ELEMENTS(draws); k++)
        draws[k] = draw(&rng);
    Diagnoser *diagnoser = diagnoser_new(4, LENGTH);
    Modes modes = diagnose(diagnoser, draws).modes;
    diagnoser_free(diagnoser);
    return modes;
}

static double draw_three_heaps(Rng *rng)
{
    double u = rng_uniform(rng);
    return rng_normal(rng) + (u < 0.05 ? -20 : u < 0.35 ? 0 : 9);
}

static double draw_cauchy(Rng *rng)
{
    return tan(M_PI * rng_uniform(rng));
}

static double draw_count(Rng *rng)
{
    return rng_poisson(rng, 30);
}

static double draw_indicator(Rng *rng)
{
    return rng_uniform(rng) < 0.3;
}

Test(diagnostics, finds_separate_modes_and_no_others)
{
    static const double places[] = {-20, 0, 9}, shares[] = {0.05, 0.3, 0.65};
    Modes modes = modes_of(draw_three_heaps);
    cr_assert_eq(modes.count, 3);
    for (unsigned m = 0; m < modes.count; m++)
        cr_expect(fabs(modes.each[m].place - places[m]) < 0.4 &&
                  fabs(modes.each[m].share - shares[m]) < 0.03);
    double (*const single[])(Rng *) = {rng_normal,  rng_uniform, rng_exponential,
                                       draw_cauchy, draw_count,  draw_indicator};
    for (size_t k = 0; k < G_N_ELEMENTS(single); k++)
        cr_expect_eq(modes_of(single[k]).count, 0, "%zu", k);
}
