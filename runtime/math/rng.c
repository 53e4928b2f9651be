#include "runtime/math/rng.h"

#include "runtime/math/ziggurat.h"

#include <float.h>
#include <gsl/gsl_randist.h>
#include <math.h>
#include <stdbool.h>

/* GSL counts in 32 bits. Larger problems are first split by order statistics (Knuth, volume 2, 3.4.1). */
static const double LARGEST_GSL_COUNT = 1e9;

/* One step of SplitMix64 (Steele, Lea and Flood 2014): a bijection. */
static uint64_t mix(uint64_t z)
{
    z += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
}

Rng rng_stream(uint64_t seed, StreamUse use, uint64_t index, uint64_t step)
{
    /* Each step can be undone, so different keys give different states. */
    Rng rng = {{seed, use, index, step}};
    for (int k = 0; k < 12; k++)
        rng.state[k % 4] = mix(rng.state[k % 4] ^ mix(rng.state[(k + 3) % 4]));
    return rng;
}

static uint64_t rotate(uint64_t bits, int by)
{
    return bits << by | bits >> (64 - by);
}

static inline uint64_t next_bits(Rng *rng)
{
    uint64_t *s = rng->state;
    uint64_t result = rotate(s[0] + s[3], 23) + s[0], shifted = s[1] << 17;
    s[2] ^= s[0];
    s[3] ^= s[1];
    s[1] ^= s[2];
    s[0] ^= s[3];
    s[2] ^= shifted;
    s[3] = rotate(s[3], 45);
    return result;
}

uint64_t rng_bits(Rng *rng)
{
    return next_bits(rng);
}

uint64_t rng_below(Rng *rng, uint64_t bound)
{
    /* Lemire 2019: the high word of the product, without the few values that would bias it. */
    for (;;) {
        unsigned __int128 product = (unsigned __int128)next_bits(rng) * bound;
        uint64_t low = (uint64_t)product;
        if (low >= bound || low >= -bound % bound)
            return (uint64_t)(product >> 64);
    }
}

double rng_uniform(Rng *rng)
{
    return ((double)(int64_t)(next_bits(rng) >> 12) + 0.5) * 0x1p-52;
}

double rng_exponential(Rng *rng)
{
    return -log(rng_uniform(rng));
}

/* A normal above `start`, by rejection from an exponential (Marsaglia 1964). */
static double normal_beyond(Rng *rng, double start)
{
    for (;;) {
        double excess = rng_exponential(rng) / start;
        if (2 * rng_exponential(rng) > excess * excess)
            return start + excess;
    }
}

static bool under_curve(Rng *rng, const double *edge, double x)
{
    double bottom = exp((x * x - edge[0] * edge[0]) / 2), top = exp((x * x - edge[1] * edge[1]) / 2);
    return bottom + rng_uniform(rng) * (top - bottom) < 1;
}

/* The ziggurat of Marsaglia and Tsang (2000). */
double rng_normal(Rng *rng)
{
    for (;;) {
        /* The layer and the position take separate bits, or they would be correlated. */
        uint64_t bits = next_bits(rng), layer = bits % ZIGGURAT_LAYERS;
        const double *edge = ziggurat_edge + layer;
        double x = (double)((int64_t)bits >> 10 | 1) * 0x1p-53 * edge[0];
        if (__builtin_expect(fabs(x) < edge[1], true))
            return x;
        if (layer == 0)
            return copysign(normal_beyond(rng, edge[1]), x);
        if (under_curve(rng, edge, x))
            return x;
    }
}

/* Marsaglia and Tsang 2000, for a shape of 1 or more. Any shape that is not finite is returned as it is. */
static double gamma_from_normal(Rng *rng, double shape)
{
    if (!isfinite(shape))
        return shape;
    double d = shape - 1.0 / 3, c = 1 / (3 * sqrt(d));
    for (;;) {
        double z = rng_normal(rng), root = 1 + c * z;
        if (root <= 0)
            continue;
        double v = root * root * root, u = rng_uniform(rng), square = z * z;
        if (u < 1 - 0.0331 * square * square || log(u) < square / 2 + d * (1 - v + log(v)))
            return d * v;
    }
}

/* Below 1, gamma(shape) = gamma(shape + 1) u^(1 / shape) for a uniform u. */
double rng_log_gamma(Rng *rng, double shape)
{
    if (!(shape < 1))
        return log(gamma_from_normal(rng, shape));
    if (shape <= 0)
        return NAN;
    double boosted = log(gamma_from_normal(rng, shape + 1));
    return fmax(boosted - rng_exponential(rng) / shape, -DBL_MAX);
}

double rng_gamma(Rng *rng, double shape)
{
    double x = shape < 1 ? exp(rng_log_gamma(rng, shape)) : gamma_from_normal(rng, shape);
    return x < DBL_MIN ? DBL_MIN : x;
}

double rng_beta(Rng *rng, double a, double b)
{
    double x = 0;
    if (a < 1 || b < 1) {
        double log_first = rng_log_gamma(rng, a);
        double odds = exp(rng_log_gamma(rng, b) - log_first);
        x = odds < 1 ? 1 - odds / (1 + odds) : 1 / (1 + odds);
    } else {
        double first = rng_gamma(rng, a);
        x = 1 / (1 + rng_gamma(rng, b) / first);
    }
    if (x < DBL_MIN)
        return DBL_MIN;
    return x == 1 ? 1 - DBL_EPSILON / 2 : x;
}

static unsigned long bits_for_gsl(void *rng)
{
    return next_bits(rng) >> 32;
}

static double uniform_for_gsl(void *rng)
{
    return rng_uniform(rng);
}

static const gsl_rng_type type_for_gsl = {
    .name = "xoshiro256++",
    .max = UINT32_MAX,
    .size = sizeof(Rng),
    .get = bits_for_gsl,
    .get_double = uniform_for_gsl,
};

double rng_binomial(Rng *rng, double probability, double trials)
{
    double count = 0;
    while (trials > LARGEST_GSL_COUNT && probability > 0 && probability < 1) {
        double rank = floor(trials / 2), middle = rng_beta(rng, rank, trials + 1 - rank);
        if (middle < probability) {
            count += rank;
            trials -= rank;
            probability = (probability - middle) / (1 - middle);
        } else {
            trials = rank - 1;
            probability /= middle;
        }
    }
    if (!(probability > 0))
        return count;
    if (probability >= 1)
        return count + trials;
    return count + gsl_ran_binomial(&(gsl_rng){&type_for_gsl, rng}, probability, (unsigned)trials);
}

double rng_poisson(Rng *rng, double mean)
{
    if (!isfinite(mean))
        return mean;
    double count = 0;
    while (mean > LARGEST_GSL_COUNT) {
        double rank = floor(0.875 * mean), arrival = rng_gamma(rng, rank);
        if (arrival >= mean)
            return count + rng_binomial(rng, mean / arrival, rank - 1);
        count += rank;
        mean -= arrival;
    }
    return mean > 0 ? count + gsl_ran_poisson(&(gsl_rng){&type_for_gsl, rng}, mean) : count;
}
