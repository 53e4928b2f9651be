#include "run/mixing.h"

#include <glib.h>
#include <gsl/gsl_fft_halfcomplex.h>
#include <gsl/gsl_fft_real.h>
#include <math.h>
#include <string.h>

/* Lags are summed a block at a time until they are no longer needed. Past DIRECT_LAGS, that has
 * cost about as much as getting them all by Fourier transform. */
enum { BLOCK = 16, DIRECT_LAGS = 512, SUMS = 4 };

static double sum_about(const double *x, size_t n, double origin)
{
    double sums[SUMS] = {0};
    size_t i = 0;
    for (; i + SUMS <= n; i += SUMS)
        for (size_t k = 0; k < SUMS; k++)
            sums[k] += x[i + k] - origin;
    for (; i < n; i++)
        sums[0] += x[i] - origin;
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

/* Subtracts origin + shift, in two steps so that no digit is lost. Returns the sum of squares. */
static double subtract(double *x, size_t n, double origin, double shift)
{
    double sums[SUMS] = {0};
    size_t i = 0;
    for (; i + SUMS <= n; i += SUMS)
        for (size_t k = 0; k < SUMS; k++) {
            x[i + k] = (x[i + k] - origin) - shift;
            sums[k] += x[i + k] * x[i + k];
        }
    for (; i < n; i++) {
        x[i] = (x[i] - origin) - shift;
        sums[0] += x[i] * x[i];
    }
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

Sequences mixing_centre(double *values, size_t count, size_t length)
{
    double origin = values[0], mean = 0, within = 0, between = 0;
    for (size_t s = 0; s < count; s++) {
        double *x = values + s * length, first = x[0];
        double shift = sum_about(x, length, first) / (double)length;
        within += subtract(x, length, first, shift);
        double step = (first - origin) + shift - mean; /* Welford's update */
        mean += step / (double)(s + 1);
        between += step * step * (double)s / (double)(s + 1);
    }
    return (Sequences){.values = values,
                       .count = count,
                       .length = length,
                       .mean = origin + mean,
                       .within = within / (double)(count * (length - 1)),
                       .between = count > 1 ? between / (double)(count - 1) : 0};
}

double mixing_rhat(const Sequences *sequences)
{
    double n = (double)sequences->length;
    return sqrt(sequences->between / sequences->within + (n - 1) / n);
}

/* Adds x[i] x[i + lag + k] over i to sums[k]. Each sum is added in order, so vectors change no bit. */
static inline __attribute__((always_inline)) void add_block(const double *x, size_t n, size_t lag,
                                                            double *sums)
{
    double block[BLOCK] = {0};
    size_t i = 0;
    for (; i + lag + BLOCK <= n; i++) {
#pragma GCC unroll BLOCK
        for (size_t k = 0; k < BLOCK; k++)
            block[k] += x[i] * x[i + lag + k];
    }
    for (size_t k = 0; k < BLOCK; k++)
        sums[k] += block[k];
    for (; i + lag < n; i++)
        for (size_t k = 0; i + lag + k < n; k++)
            sums[k] += x[i] * x[i + lag + k];
}

#ifdef __x86_64__
__attribute__((target("avx2"))) static void add_block_avx2(const double *x, size_t n, size_t lag,
                                                           double *sums)
{
    add_block(x, n, lag, sums);
}
#endif

static void add_block_fastest(const double *x, size_t n, size_t lag, double *sums)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2")) {
        add_block_avx2(x, n, lag, sums);
        return;
    }
#endif
    add_block(x, n, lag, sums);
}

/* The transform is linear, so the sequences' power spectra are added and inverted once. */
static double *all_lags(const Sequences *sequences)
{
    size_t n = sequences->length, size = 2;
    while (size < 2 * n)
        size *= 2;
    double *power = g_new0(double, size), *wave = g_new(double, size);
    for (size_t s = 0; s < sequences->count; s++) {
        memcpy(wave, sequences->values + s * n, n * sizeof *wave);
        memset(wave + n, 0, (size - n) * sizeof *wave);
        gsl_fft_real_radix2_transform(wave, 1, size);
        for (size_t k = 0; k < size; k++)
            power[MIN(k, size - k)] += wave[k] * wave[k];
    }
    gsl_fft_halfcomplex_radix2_inverse(power, 1, size);
    g_free(wave);
    return power;
}

/* Sums of lagged products, computed as they are asked for, in rising order. */
typedef struct {
    const Sequences *sequences;
    double block[BLOCK];
    double *all;
} Lags;

static double next_correlation(Lags *lags, size_t lag)
{
    const Sequences *s = lags->sequences;
    if (lag == DIRECT_LAGS)
        lags->all = all_lags(s);
    if (!lags->all && lag % BLOCK == 0) {
        memset(lags->block, 0, sizeof lags->block);
        for (size_t k = 0; k < s->count; k++)
            add_block_fastest(s->values + k * s->length, s->length, lag, lags->block);
    }
    double n = (double)s->length;
    double covariance = (lags->all ? lags->all[lag] : lags->block[lag % BLOCK]) / (n * (double)s->count);
    return lag == 0 ? 1 : 1 - (s->within - covariance) / (s->within * (n - 1) / n + s->between);
}

/* Geyer's (1992) initial monotone sequence, ending as Stan's does for antithetic chains. */
static double autocorrelation_time(const Sequences *sequences)
{
    Lags lags = {.sequences = sequences};
    double even = next_correlation(&lags, 0), odd = next_correlation(&lags, 1);
    double sum = 0, smallest = INFINITY;
    size_t lag = 0;
    while (lag + 5 < sequences->length && even + odd > 0) {
        smallest = fmin(smallest, even + odd);
        sum += smallest;
        lag += 2;
        even = next_correlation(&lags, lag);
        odd = next_correlation(&lags, lag + 1);
    }
    g_free(lags.all);
    if (lag == 0)
        return 2;
    return 2 * sum - 1 + (even > 0 || even + odd >= 0 ? even : 0);
}

double mixing_ess(const Sequences *sequences)
{
    double spread = sequences->within + sequences->between;
    if (sequences->length < 3 || !(spread > 0 && isfinite(spread)))
        return NAN;
    double draws = (double)(sequences->count * sequences->length);
    return draws / fmax(autocorrelation_time(sequences), 1 / log10(draws));
}
