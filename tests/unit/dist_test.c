#include "tests/support/dist_reference.h"

#include <criterion/criterion.h>
#include <criterion/redirect.h>
#include <math.h>

typedef void PointTest(const Dist *dist, const DistReference *point);

static void for_each_point(PointTest *test)
{
    for (DistId id = 0; id < DIST_COUNT; id++) {
        g_autoptr(GArray) references = dist_references(dist_get(id));
        for (size_t k = 0; k < references->len; k++)
            if (!g_array_index(references, DistReference, k).moments)
                test(dist_get(id), &g_array_index(references, DistReference, k));
    }
}

static bool agree(double got, double want, double tolerance)
{
    return got == want || (isfinite(want) && fabs(got - want) <= tolerance);
}

Test(dist, rows_are_found_by_their_names)
{
    for (DistId id = 0; id < DIST_COUNT; id++) {
        const Dist *dist = dist_get(id);
        cr_expect(dist->id == id && dist_find(dist->name) == dist && dist->about, "%s", dist->name);
        cr_expect(!dist->alias || dist_find(dist->alias) == dist, "%s", dist->name);
        cr_expect(!dist->log_tail == !dist->quantile, "%s", dist->name);
        cr_expect(dist->truncatable == (dist->log_tail || id == DIST_FLAT), "%s", dist->name);
    }
    cr_expect_null(dist_find("dnormal"));
}

static void check_density(const Dist *dist, const DistReference *point)
{
    double got = dist_log_density(dist, point->x, point->p, point->n), want = point->values[0];
    cr_expect(agree(got, want, 1e-9 * (1 + fabs(want))), "%s, line %zu: %.15g, not %.15g", dist->name,
              point->line, got, want);
    double lower = 0, upper = 0;
    dist->support(point->p, point->n, &lower, &upper);
    cr_expect(want == -INFINITY || (lower <= point->x[0] && point->x[0] <= upper), "line %zu", point->line);
}

Test(dist, densities_match_r)
{
    for_each_point(check_density);
}

static void check_tails(const Dist *dist, const DistReference *point)
{
    for (int upper = 0; dist->log_tail && upper < 2; upper++) {
        double got = dist->log_tail(point->x[0], point->p, upper), want = point->values[1 + upper];
        cr_expect(agree(got, want, 1e-8 * fabs(want) + 1e-300), "%s, line %zu, tail %d: %.15g, not %.15g",
                  dist->name, point->line, upper, got, want);
    }
}

Test(dist, tails_match_r)
{
    for_each_point(check_tails);
}

static void check_quantiles(const Dist *dist, const DistReference *point)
{
    for (int upper = 0; dist->quantile && upper < 2; upper++) {
        double tail = point->values[1 + upper], want = point->x[0];
        if (!isfinite(point->values[0]) || !(tail < -1e-300 && tail > -INFINITY))
            continue;
        /* The stored tail is rounded, so aim just inside a count's step. */
        double inside = dist->discrete ? tail * (upper ? 1 - 1e-10 : 1 + 1e-10) : tail;
        double got = dist->quantile(inside, point->p, upper);
        cr_expect(agree(got, want, dist->discrete ? 0 : 1e-8 * (want == 0 ? 1 : fabs(want))),
                  "%s, line %zu, tail %d: %.15g, not %.15g", dist->name, point->line, upper, got, want);
        if (dist->discrete)
            cr_expect_eq(dist->quantile(dist->log_tail(want, point->p, upper), point->p, upper), want,
                         "line %zu", point->line);
    }
}

Test(dist, quantiles_match_r)
{
    for_each_point(check_quantiles);
}

static void check_ends(const Dist *dist, const DistReference *point)
{
    if (!dist->log_tail)
        return;
    double ends[2];
    dist->support(point->p, 1, &ends[0], &ends[1]);
    for (int upper = 0; upper < 2; upper++) {
        double outwards = upper ? INFINITY : -INFINITY;
        cr_expect(dist->log_density(&outwards, point->p, 1) == -INFINITY, "%s", dist->name);
        cr_expect(dist->log_tail(outwards, point->p, upper) == -INFINITY, "%s", dist->name);
        cr_expect(dist->log_tail(-outwards, point->p, upper) == 0, "%s", dist->name);
        cr_expect(dist->quantile(-INFINITY, point->p, upper) == ends[upper], "%s", dist->name);
        cr_expect(dist->quantile(0, point->p, upper) == ends[!upper], "%s", dist->name);
    }
    cr_expect(dist_log_mass(dist, point->p, -INFINITY, INFINITY) == 0, "%s", dist->name);
}

Test(dist, infinite_arguments_give_the_limits)
{
    for_each_point(check_ends);
}

static void check_unknown_parameters(const Dist *dist, const DistReference *point)
{
    double lower = 0, upper = 0;
    dist->support(point->p, point->n, &lower, &upper);
    for (size_t k = 0; k < dist_params_length(dist, point->n); k++) {
        DistReference unknown = *point;
        unknown.p[k] = NAN;
        double low = 0, high = 0;
        dist->support(unknown.p, point->n, &low, &high);
        cr_expect(!(low > lower) && !(high < upper), "%s, line %zu", dist->name, point->line);
    }
}

Test(dist, an_unknown_parameter_never_narrows_the_support)
{
    for_each_point(check_unknown_parameters);
}

/* The planner moves a hierarchy's location and scale on the strength of this. */
static void check_location_scale(const Dist *dist, const DistReference *point)
{
    if (!dist_is_location_scale(dist) || dist->rank != RANK_SCALAR || !(fabs(point->x[0]) < 1e3))
        return;
    double rate = dist->params[1].role == PARAM_RATE ? point->p[1] : sqrt(point->p[1]);
    double z = (point->x[0] - point->p[0]) * rate, standard[] = {0, 1, point->p[2], point->p[3]};
    cr_expect(agree(dist->log_density(&z, standard, 1) + log(rate), point->values[0],
                    1e-9 * (1 + fabs(point->values[0]))),
              "%s, line %zu", dist->name, point->line);
}

Test(dist, location_scale_families_are_so)
{
    for_each_point(check_location_scale);
}

/* The quantiles, added up over their normal scores from `first` outwards in one tail. */
static double tail_sum(const Dist *dist, const double *p, bool upper, double first)
{
    const double step = 0.04;
    double sum = 0;
    for (int k = 0; first + k * step < 20; k++) {
        double z = first + (k + 0.5) * step;
        sum += dist->quantile(log(erfc(z / M_SQRT2) / 2), p, upper) * exp(-z * z / 2);
    }
    return sum * step / sqrt(2 * M_PI);
}

Test(dist, means_are_those_of_the_quantiles)
{
    for (DistId id = 0; id < DIST_COUNT; id++) {
        const Dist *dist = dist_get(id);
        if (!dist->mean || !dist->quantile || dist->discrete || dist->symmetric)
            continue;
        g_autoptr(GArray) references = dist_references(dist);
        for (const DistReference *at = (DistReference *)references->data, *end = at + references->len;
             at < end; at++) {
            if (at + 1 < end && at[1].p[0] == at->p[0] && at[1].p[1] == at->p[1] && at[1].p[2] == at->p[2])
                continue;
            double mean = dist_mean(dist, at->p, 1, 0, NULL), upper = tail_sum(dist, at->p, true, 0);
            /* Where there is no mean, the farthest quantiles count as much as the rest. */
            cr_expect(mean == INFINITY
                          ? tail_sum(dist, at->p, true, 10) > 0.4 * upper
                          : agree(upper + tail_sum(dist, at->p, false, 0), mean, 1e-6 * fabs(mean)),
                      "%s, line %zu: %g", dist->name, at->line, mean);
        }
    }
}

static void check_blame(const Dist *dist, const DistReference *point)
{
    size_t offset = 0;
    for (size_t k = 0; k < dist->param_count; k++) {
        offset += dist_rank_length(dist->params[k].rank, point->n);
        DistReference broken = *point;
        broken.p[offset - 1] = NAN;
        size_t which = DIST_MAX_PARAMS;
        cr_expect(dist->check(broken.p, point->n, &which) && which == k, "%s's %s", dist->name,
                  dist->params[k].name);
        cr_expect(isnan(dist_log_density(dist, point->x, broken.p, point->n)));
    }
}

Test(dist, checks_blame_the_right_parameter)
{
    for_each_point(check_blame);
}

Test(dist, parameters_out_of_range_are_refused)
{
    const struct {
        DistId id;
        size_t n, which;
        double p[6];
    } cases[] = {
        {DIST_NORM, 1, 1, {0, 0}},
        {DIST_UNIF, 1, 1, {2, 2}},
        {DIST_BIN, 1, 0, {1.1, 2}},
        {DIST_BIN, 1, 1, {0.5, 2.5}},
        {DIST_POIS, 1, 0, {-1}},
        {DIST_NEGBIN, 1, 0, {0, 2}},
        {DIST_HYPER, 1, 2, {2, 3, 6, 1}},
        {DIST_CAT, 2, 0, {0, 0}},
        {DIST_CAT, 2, 0, {-1, 2}},
        {DIST_SAMPLE, 2, 1, {1, 0, 2}},
        {DIST_MNORM, 2, 1, {0, 0, 1, 2, 2, 1}},
        {DIST_MNORM, 2, 1, {0, 0, 1, 0.5, 0, 1}},
        {DIST_WISH, 2, 1, {1, 0, 0, 1, 1}},
        {DIST_RW1, 2, 1, {1, 3, 3}},
        {DIST_INTERVAL, 2, 1, {0, 2, 1}},
    };
    for (size_t k = 0; k < G_N_ELEMENTS(cases); k++) {
        size_t which = DIST_MAX_PARAMS;
        cr_expect(dist_get(cases[k].id)->check(cases[k].p, cases[k].n, &which) && which == cases[k].which,
                  "case %zu", k);
    }
}

static void check_mass(const Dist *dist, const DistReference *point)
{
    if (!dist->log_tail)
        return;
    double x = point->x[0], after = dist->discrete ? floor(x) + 1 : x;
    double got[] = {dist_log_mass(dist, point->p, -INFINITY, x),
                    dist_log_mass(dist, point->p, after, INFINITY), dist_log_mass(dist, point->p, x, x)};
    double want[] = {point->values[1], point->values[2], dist->discrete ? point->values[0] : -INFINITY};
    for (size_t k = 0; k < G_N_ELEMENTS(got); k++)
        cr_expect(agree(got[k], want[k], 1e-7 * (1 + fabs(want[k]))),
                  "%s, line %zu, mass %zu: %.15g, not %.15g", dist->name, point->line, k, got[k], want[k]);
}

Test(dist, masses_include_both_bounds)
{
    for_each_point(check_mass);
}

Test(dist, narrow_and_empty_intervals)
{
    const Dist *normal = dist_get(DIST_NORM), *flat = dist_get(DIST_FLAT);
    const double standard[] = {0, 1}, width = 0x1p-45;
    cr_expect_float_eq(dist_log_mass(normal, standard, 1, 1 + width), log(width / sqrt(2 * M_PI)) - 0.5,
                       1e-9);
    cr_expect(dist_log_mass(normal, standard, 2, 1) == -INFINITY);
    cr_expect(isnan(dist_log_mass(normal, (double[]){0, -1}, 0, 1)));
    Rng rng = rng_stream(1, STREAM_CHAIN, 0, 0);
    cr_expect(isnan(dist_draw_between(dist_get(DIST_POIS), &rng, (double[]){3}, 1.2, 1.8)));
    cr_expect(isnan(dist_draw_between(dist_get(DIST_POIS), &rng, (double[]){0}, 1, INFINITY)));
    cr_expect(isnan(dist_draw_between(flat, &rng, NULL, 0, INFINITY)));
    cr_expect(dist_quantile_between(flat, NULL, 2, 6, 0.25) == 3);
    cr_expect(dist_log_mass(flat, NULL, 2, 6) == 0);
}

/* Samplers propose absurd values. None may make Rmath print, or give a result that is no probability. */
static double wild_number(Rng *rng)
{
    const double reach[] = {1, 3, 12, 40, 308};
    double size = pow(10, reach[rng_below(rng, G_N_ELEMENTS(reach))] * (2 * rng_uniform(rng) - 1));
    switch (rng_below(rng, 6)) {
    case 0: return -size;
    case 1: return round(size);
    default: return size;
    }
}

static void try_wild_values(const Dist *dist, Rng *rng)
{
    double p[DIST_MAX_PARAMS], x = wild_number(rng);
    for (size_t k = 0; k < DIST_MAX_PARAMS; k++)
        p[k] = wild_number(rng);
    size_t which = 0;
    if (dist->check(p, 1, &which))
        return;
    double drawn = NAN;
    dist->draw(rng, &drawn, p, 1);
    double tail = dist->log_tail(x, p, rng_below(rng, 2)), tail_at_draw = dist->log_tail(drawn, p, false);
    double quantile = dist->quantile(-fabs(wild_number(rng)), p, rng_below(rng, 2));
    double density = dist->log_density(&x, p, 1);
    if (!(isfinite(drawn) && tail <= 0 && tail_at_draw <= 0 && !isnan(quantile) && !isnan(density)))
        cr_expect_fail(
            "%s(%.17g, %.17g, %.17g, %.17g) at %.17g: draw %g, tails %g and %g, quantile %g, density %g",
            dist->name, p[0], p[1], p[2], p[3], x, drawn, tail, tail_at_draw, quantile, density);
}

static int wild_trials(DistId id)
{
    bool integrates = id == DIST_NT || id == DIST_NCHISQR || id == DIST_BETABIN;
    return integrates ? 30 : 5000;
}

Test(dist, wild_values_are_silent_and_give_numbers, .init = cr_redirect_stdout)
{
    Rng rng = rng_stream(2, STREAM_CHAIN, 0, 0);
    for (DistId id = 0; id < DIST_COUNT; id++)
        for (int trial = 0; dist_get(id)->log_tail && trial < wild_trials(id); trial++)
            try_wild_values(dist_get(id), &rng);
    cr_assert(fflush(stdout) == 0);
    cr_assert_stdout_eq_str("");
}
