#include "tests/support/dist_reference.h"

#include <criterion/criterion.h>
#include <math.h>

/* Some thousand comparisons are made, so five standard errors. */
static const double Z_LIMIT = 5;
enum { DRAWS = 20000, INVERTED_DRAWS = 500 };

static void expect_share(const double *draws, size_t count, double x, double want, size_t line)
{
    double below = 0, expected = (double)count * want;
    for (size_t k = 0; k < count; k++)
        below += draws[k] <= x;
    double slack = want > 1e-9 && want < 1 - 1e-9 ? 2 : 0.5; /* a rare count is far from normal */
    cr_expect(fabs(below - expected) <= Z_LIMIT * sqrt(expected * (1 - want)) + slack,
              "line %zu: %g of %zu draws are at most %g, not %g", line, below, count, x, expected);
}

static bool same_parameters(const DistReference *a, const DistReference *b)
{
    for (size_t k = 0; k < DIST_MAX_PARAMS; k++)
        if (a->p[k] != b->p[k])
            return false;
    return true;
}

static void draw_checked(const Dist *dist, Rng *rng, double *x, const DistReference *reference)
{
    g_assert(dist->draw);
    dist->draw(rng, x, reference->p, reference->n);
    if (!isfinite(dist->log_density(x, reference->p, reference->n)))
        cr_assert_fail("line %zu: the draw %g has no finite density", reference->line, x[0]);
}

static void check_scalar(const Dist *dist, Rng *rng, const DistReference *points, size_t count)
{
    g_autofree double *draws = g_new(double, DRAWS);
    for (size_t k = 0; k < count; k++) {
        if (k == 0 || !same_parameters(&points[k], &points[k - 1]))
            for (size_t d = 0; d < DRAWS; d++)
                draw_checked(dist, rng, &draws[d], &points[k]);
        expect_share(draws, DRAWS, points[k].x[0], exp(points[k].values[1]), points[k].line);
    }
}

static void check_moments(const Dist *dist, Rng *rng, const DistReference *reference)
{
    size_t length = dist_rank_length(dist->rank, reference->n), count = length + length * (length + 1) / 2;
    double sum[REFERENCE_MAX_NUMBERS] = {0}, squares[REFERENCE_MAX_NUMBERS] = {0};
    for (size_t d = 0; d < DRAWS; d++) {
        double terms[REFERENCE_MAX_NUMBERS], *product = terms + length;
        draw_checked(dist, rng, terms, reference);
        for (size_t j = 0; j < length; j++)
            for (size_t i = 0; i <= j; i++)
                *product++ = terms[i] * terms[j];
        for (size_t k = 0; k < count; k++) {
            double error = terms[k] - reference->values[k];
            sum[k] += error;
            squares[k] += error * error;
        }
    }
    for (size_t k = 0; k < count; k++) {
        double bias = sum[k] / DRAWS, variance = fmax(squares[k] / DRAWS - bias * bias, 0);
        double error = sqrt(variance * (1.0 / DRAWS + 1 / reference->x[0]));
        cr_expect(fabs(bias) <= Z_LIMIT * error + 1e-10 * fabs(reference->values[k]),
                  "%s, line %zu: moment %zu is off by %g", dist->name, reference->line, k, bias);
    }
}

Test(dist_draw, generators_match_r)
{
    for (DistId id = 0; id < DIST_COUNT; id++) {
        const Dist *dist = dist_get(id);
        g_autoptr(GArray) references = dist_references(dist);
        const DistReference *lines = &g_array_index(references, DistReference, 0);
        Rng rng = rng_stream(1, STREAM_CHAIN, id, 0);
        if (dist->log_tail)
            check_scalar(dist, &rng, lines, references->len);
        else if (dist->draw)
            cr_expect(lines[references->len - 1].moments, "%s has no reference for its generator",
                      dist->name);
        for (size_t k = 0; k < references->len; k++)
            if (lines[k].moments)
                check_moments(dist, &rng, &lines[k]);
    }
}

/* Cuts the distribution at one point, and counts the draws on each side of another. */
static void check_cut(const Dist *dist, Rng *rng, const DistReference *low, const DistReference *high,
                      bool upper)
{
    double lower_bound = dist->discrete ? floor(low->x[0]) + 1 : low->x[0];
    double bounds[] = {upper ? lower_bound : -INFINITY, upper ? INFINITY : high->x[0]};
    double want = upper ? -expm1(high->values[2] - low->values[2]) : exp(low->values[1] - high->values[1]);
    double draws[INVERTED_DRAWS];
    for (size_t d = 0; d < INVERTED_DRAWS; d++) {
        draws[d] = dist_draw_between(dist, rng, low->p, bounds[0], bounds[1]);
        if (!(bounds[0] <= draws[d] && draws[d] <= bounds[1]))
            cr_assert_fail("line %zu: drew %g", low->line, draws[d]);
    }
    expect_share(draws, INVERTED_DRAWS, (upper ? high : low)->x[0], want, low->line);
}

Test(dist_draw, truncated_generators_match_r)
{
    for (DistId id = 0; id < DIST_COUNT; id++) {
        const Dist *dist = dist_get(id);
        g_autoptr(GArray) references = dist_references(dist);
        Rng rng = rng_stream(2, STREAM_CHAIN, id, 0);
        size_t cuts = 0;
        for (size_t k = 1; dist->log_tail && k < references->len && cuts < 8; k++) {
            const DistReference *high = &g_array_index(references, DistReference, k), *low = high - 1;
            if (!same_parameters(low, high) || low->x[0] >= high->x[0] || low->values[2] == -INFINITY ||
                high->values[1] == -INFINITY)
                continue;
            check_cut(dist, &rng, low, high, high->values[2] < high->values[1]);
            cuts++;
        }
        cr_expect(!dist->log_tail || cuts > 0, "%s", dist->name);
    }
}

Test(dist_draw, tails_whose_mass_underflows)
{
    /* Means and standard deviations by quadrature or summation. */
    const struct {
        DistId id;
        double p[2], lower, upper, mean, sd;
    } cases[] = {
        {DIST_NORM, {0, 1}, 40, INFINITY, 40.024969, 0.024953},
        {DIST_NORM, {0, 1}, -INFINITY, -1000, -1000.001, 0.001},
        {DIST_NORM, {0, 1}, 12, 12.1, 12.040196, 0.027855},
        {DIST_GAMMA, {2, 1}, 800, INFINITY, 801.00125, 1.001247},
        {DIST_BETA, {2000, 1}, 0, 0.5, 0.49975012, 0.00024975},
        {DIST_NEGBIN, {0.5, 1}, 2000, INFINITY, 2001, M_SQRT2},
        {DIST_POIS, {3}, 2, 3, 2.5, 0.5},
    };
    Rng rng = rng_stream(3, STREAM_CHAIN, 0, 0);
    for (size_t k = 0; k < G_N_ELEMENTS(cases); k++) {
        double sum = 0, squares = 0;
        for (size_t d = 0; d < DRAWS; d++) {
            double x =
                dist_draw_between(dist_get(cases[k].id), &rng, cases[k].p, cases[k].lower, cases[k].upper);
            double z = (x - cases[k].mean) / cases[k].sd;
            sum += z;
            squares += z * z - 1;
        }
        cr_expect(fabs(sum) < Z_LIMIT * sqrt(DRAWS), "case %zu", k);
        cr_expect(fabs(squares) < Z_LIMIT * sqrt(9.0 * DRAWS), "case %zu",
                  k); /* z^2 has a variance under 9 */
    }
}

Test(dist_draw, tiny_shapes_stay_off_the_ends)
{
    Rng rng = rng_stream(4, STREAM_CHAIN, 0, 0);
    const DistId ids[] = {DIST_GAMMA, DIST_INVGAMMA, DIST_BETA, DIST_DIRCH,
                          DIST_LKJ,   DIST_F,        DIST_WEIB, DIST_PAR};
    const DistReference tiny = {.n = 3, .p = {0.001, 0.001, 0.001}};
    for (size_t k = 0; k < G_N_ELEMENTS(ids); k++)
        for (size_t d = 0; d < 2000; d++) {
            double x[9];
            draw_checked(dist_get(ids[k]), &rng, x, &tiny);
        }
}
