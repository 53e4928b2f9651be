#include "stats/mixing.h"

#include <glib.h>
#include <gsl/gsl_fft_real.h>
#include <math.h>
#include <string.h>

/* Lags are summed a block at a time until they are no longer needed. Past DIRECT_LAGS, that has
 * cost about as much as getting them all by Fourier transform. */
enum { BLOCK = 16, DIRECT_LAGS = 512, SUMS = 4 };

typedef double Pair __attribute__((vector_size(16), aligned(8), may_alias));
typedef double Quad __attribute__((vector_size(32), aligned(8), may_alias));

static double total_of(const Pair *sums)
{
    Pair total = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    return total[0] + total[1];
}

static double sum_about(const double *x, size_t n, double origin)
{
    Pair sums[SUMS] = {0};
    size_t i = 0;
    for (; i + 2 * SUMS <= n; i += 2 * SUMS) {
#pragma GCC unroll SUMS
        for (size_t k = 0; k < SUMS; k++)
            sums[k] += ((const Pair *)(x + i))[k] - origin;
    }
    double total = total_of(sums);
    for (; i < n; i++)
        total += x[i] - origin;
    return total;
}

/* Subtracts origin + shift, in two steps so that no digit is lost. Returns the sum of squares. */
static double subtract(double *x, size_t n, double origin, double shift)
{
    Pair sums[SUMS] = {0};
    size_t i = 0;
    for (; i + 2 * SUMS <= n; i += 2 * SUMS) {
#pragma GCC unroll SUMS
        for (size_t k = 0; k < SUMS; k++) {
            Pair *pair = (Pair *)(x + i) + k;
            *pair = (*pair - origin) - shift;
            sums[k] += *pair * *pair;
        }
    }
    double total = total_of(sums);
    for (; i < n; i++) {
        x[i] = (x[i] - origin) - shift;
        total += x[i] * x[i];
    }
    return total;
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

/* Adds x[i] x[i + lag + k] over i to sums[k]. The order is fixed, so every processor gives the same bits. */
static inline __attribute__((always_inline)) void add_block(const double *x, size_t n, size_t lag,
                                                            double *sums)
{
    Quad block[BLOCK / 4] = {0};
    size_t i = 0;
    for (; i + lag + 2 * BLOCK <= n; i += BLOCK)
        for (const double *at = x + i; at < x + i + 4; at++) {
            /* Draws four apart meet the same quads, which saves most of the loads. */
            const Quad *later = (const Quad *)(at + lag);
#pragma GCC unroll BLOCK
            for (size_t k = 0; k < BLOCK / 4; k++)
                block[k] += (at[0] * later[k] + at[4] * later[k + 1]) +
                            (at[8] * later[k + 2] + at[12] * later[k + 3]);
        }
#pragma GCC unroll BLOCK
    for (size_t k = 0; k < BLOCK / 4; k++)
        ((Quad *)sums)[k] += block[k];
    for (; i + lag < n; i++)
        for (size_t k = 0; k < BLOCK && i + lag + k < n; k++)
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

/* The smallest 2^a, 3 2^a or 5 2^a that is at least n. GSL has fast steps for those factors. */
static size_t transform_size(size_t n)
{
    size_t size = 16;
    while (size < n)
        size *= 2;
    for (size_t eighths = 5; eighths <= 6; eighths++)
        if (size / 8 * eighths >= n)
            return size / 8 * eighths;
    return size;
}

/* The transform is linear, so the sequences' power spectra are added and inverted once. */
static double *all_lags(const Sequences *sequences)
{
    size_t n = sequences->length, size = transform_size(2 * n);
    double *power = g_new0(double, size), *wave = g_new(double, size);
    gsl_fft_real_wavetable *table = gsl_fft_real_wavetable_alloc(size);
    gsl_fft_real_workspace *work = gsl_fft_real_workspace_alloc(size);
    for (size_t s = 0; s < sequences->count; s++) {
        memcpy(wave, sequences->values + s * n, n * sizeof *wave);
        memset(wave + n, 0, (size - n) * sizeof *wave);
        gsl_fft_real_transform(wave, 1, size, table, work);
        /* Frequency f has its real part at 2 f - 1, and its imaginary part at 2 f. */
        for (size_t k = 0; k < size; k++)
            power[(k + 1) / 2] += wave[k] * wave[k];
    }
    /* A spectrum that is real and even is inverted by the forward transform. */
    for (size_t f = 0; f < size; f++)
        wave[f] = power[MIN(f, size - f)] / (double)size;
    gsl_fft_real_transform(wave, 1, size, table, work);
    for (size_t lag = 0; lag < n; lag++)
        power[lag] = wave[lag == 0 ? 0 : 2 * lag - 1];
    gsl_fft_real_workspace_free(work);
    gsl_fft_real_wavetable_free(table);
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
