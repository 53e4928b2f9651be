#include "runtime/math/rng.h"
#include "runtime/math/special.h"
#include "runtime/math/ziggurat.h"

#include <criterion/criterion.h>
#include <glib.h>
#include <math.h>

Test(rng, follows_the_published_recurrence)
{
    /* The first outputs of the authors' xoshiro256++ from this state. */
    Rng rng = {{1, 2, 3, 4}};
    cr_expect_eq(rng_bits(&rng), 41943041);
    cr_expect_eq(rng_bits(&rng), 58720359);
    cr_expect_eq(rng_bits(&rng), 3588806011781223);
}

Test(rng, neighbouring_keys_give_unrelated_streams)
{
    enum { KEYS = 20000 };
    for (int part = 0; part < 4; part++) {
        double differing = 0;
        for (uint64_t k = 0; k < KEYS; k++) {
            Rng base = rng_stream(k, STREAM_CHAIN, k, k);
            Rng other = rng_stream(k + (part == 0), part == 1 ? STREAM_START : STREAM_CHAIN, k + (part == 2),
                                   k + (part == 3));
            differing += __builtin_popcountll(rng_bits(&base) ^ rng_bits(&other));
        }
        cr_expect(fabs(differing - 32.0 * KEYS) < 4 * sqrt(16.0 * KEYS), "part %d", part);
    }
}

Test(rng, below_is_unbiased_for_a_huge_bound)
{
    enum { DRAWS = 30000 };
    const uint64_t bound = UINT64_C(3) << 62; /* without rejection, half would be multiples of 3 */
    Rng rng = rng_stream(1, STREAM_CHAIN, 0, 0);
    double multiples = 0;
    for (int d = 0; d < DRAWS; d++)
        multiples += rng_below(&rng, bound) % 3 == 0;
    cr_expect(fabs(multiples - DRAWS / 3.0) < 4 * sqrt(DRAWS * 2.0 / 9));
    cr_expect_eq(rng_below(&rng, 1), 0);
}

Test(rng, ziggurat_layers_have_equal_areas)
{
    const double *edge = ziggurat_edge, base = exp(-edge[1] * edge[1] / 2), area = edge[0] * base;
    cr_expect_float_eq(edge[1] * base + sqrt(2 * M_PI) * special_phi(-edge[1]), area, 1e-14);
    for (int k = 1; k < ZIGGURAT_LAYERS; k++)
        cr_expect_float_eq(edge[k] * (exp(-edge[k + 1] * edge[k + 1] / 2) - exp(-edge[k] * edge[k] / 2)),
                           area, 1e-13);
}

Test(rng, normals_fill_fine_bins_and_the_tails)
{
    enum { DRAWS = 20000000, BINS = 180 };
    const double reach = 4.5, width = 2 * reach / BINS; /* the outer bins take all that lies beyond */
    double counts[BINS] = {0}, chi_squared = 0;
    Rng rng = rng_stream(2, STREAM_CHAIN, 0, 0);
    for (int d = 0; d < DRAWS; d++) {
        int bin = (int)((rng_normal(&rng) + reach) / width);
        counts[bin < 0 ? 0 : MIN(bin, BINS - 1)]++;
    }
    for (int bin = 0; bin < BINS; bin++) {
        double below = bin == 0 ? 0 : special_phi(bin * width - reach);
        double expected = DRAWS * ((bin == BINS - 1 ? 1 : special_phi((bin + 1) * width - reach)) - below);
        chi_squared += pow(counts[bin] - expected, 2) / expected;
    }
    cr_expect(chi_squared < BINS + 4 * sqrt(2.0 * BINS), "%g", chi_squared);
}

Test(rng, log_gammas_have_the_right_mean_for_any_shape)
{
    enum { DRAWS = 200000 };
    const double shapes[] = {1e-6, 0.3, 1, 2.5, 1e9};
    Rng rng = rng_stream(3, STREAM_CHAIN, 0, 0);
    for (size_t k = 0; k < G_N_ELEMENTS(shapes); k++) {
        double sum = 0, mean = special_digamma(shapes[k]), variance_bound = (1 + 1 / shapes[k]) / shapes[k];
        for (int d = 0; d < DRAWS; d++)
            sum += rng_log_gamma(&rng, shapes[k]) - mean;
        cr_expect(fabs(sum) < 4 * sqrt(DRAWS * variance_bound), "shape %g", shapes[k]);
    }
}

Test(rng, invalid_shapes_do_not_hang)
{
    Rng rng = rng_stream(4, STREAM_CHAIN, 0, 0);
    cr_expect(isnan(rng_gamma(&rng, NAN)) && isnan(rng_gamma(&rng, -2)) && isnan(rng_poisson(&rng, NAN)));
}
