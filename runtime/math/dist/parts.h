/* parts.h: what the distributions' files share. Private to this folder and those in it. */
#pragma once

#include "runtime/math/dist/form.h"
#include "runtime/math/special.h"

#include <float.h>
#include <math.h>

#define DIST_DECLARE(name, NAME) extern const Dist dist_##name;
DISTRIBUTIONS(DIST_DECLARE)
#undef DIST_DECLARE

#define LOG_2PI 1.8378770664093454836
#define EULER_GAMMA 0.57721566490153286061

#define PARAMS(...)                                                                                          \
    .params = {__VA_ARGS__}, .param_count = sizeof((DistParam[]){__VA_ARGS__}) / sizeof(DistParam)

/* The members of a row for a scalar of scalar parameters, whose functions are named after `prefix`. */
#define SCALAR_FUNCTIONS(prefix)                                                                             \
    .truncatable = true, .log_density = prefix##_log_density, .draw = prefix##_draw,                         \
    .log_tail = prefix##_log_tail, .quantile = prefix##_quantile

/* The families have one signature, and most have no use for `n`. */
#define UNUSED __attribute__((unused))

typedef enum {
    RULE_NUMBER,
    RULE_FINITE,
    RULE_POSITIVE,
    RULE_NON_NEGATIVE,
    RULE_PROBABILITY,
    RULE_COUNT
} Rule;

static inline bool is_count(double x)
{
    return x >= 0 && x < INFINITY && x == floor(x);
}

/* Each of these gives NULL, or the rule that is broken. */
static inline const char *check_value(double x, Rule rule)
{
    switch (rule) {
    case RULE_NUMBER: return isnan(x) ? "must be a number" : NULL;
    case RULE_FINITE: return isfinite(x) ? NULL : "must be finite";
    case RULE_POSITIVE: return x > 0 && x < INFINITY ? NULL : "must be positive and finite";
    case RULE_NON_NEGATIVE: return x >= 0 && x < INFINITY ? NULL : "must be finite and not negative";
    case RULE_PROBABILITY: return x >= 0 && x <= 1 ? NULL : "must lie between 0 and 1";
    case RULE_COUNT: return is_count(x) ? NULL : "must be a whole number, 0 or more";
    }
    return NULL;
}

/* Parameter k is n elements long, and follows rules[k]. */
static inline const char *check_rules(const double *p, size_t n, size_t *which, const Rule *rules,
                                      size_t count)
{
    for (size_t k = 0; k < count; k++)
        for (size_t i = 0; i < n; i++) {
            const char *broken = check_value(p[k * n + i], rules[k]);
            if (broken) {
                *which = k;
                return broken;
            }
        }
    return NULL;
}
#define CHECK_VECTORS(p, n, which, ...)                                                                      \
    check_rules(p, n, which, (const Rule[]){__VA_ARGS__}, sizeof((Rule[]){__VA_ARGS__}) / sizeof(Rule))
#define CHECK_SCALARS(p, which, ...) CHECK_VECTORS(p, 1, which, __VA_ARGS__)

/* Blames `parameter` if `broken` is not NULL, and returns `broken`. */
static inline const char *blame(size_t *which, size_t parameter, const char *broken)
{
    if (broken)
        *which = parameter;
    return broken;
}

const char *check_definite(const double *matrix, size_t n);
const char *check_one_positive(const double *p, size_t n, size_t *which);
const char *check_two_positive(const double *p, size_t n, size_t *which);
const char *check_location_spread(const double *p, size_t n, size_t *which);
const char *check_location_spread_df(const double *p, size_t n, size_t *which);

void support_real(const double *p, size_t n, double *lower, double *upper);
void support_non_negative(const double *p, size_t n, double *lower, double *upper);
void support_unit(const double *p, size_t n, double *lower, double *upper);

double mean_is_first(const double *p, size_t n, size_t k);

/* A gamma or Wishart with a shape this large has no long tail on the log scale. */
static const double CONCENTRATED_SHAPE = 5;
void concentrate_counts(double *p, size_t n); /* adds 2 to each positive pseudo-count */

/* n weights, which need not add up to 1. */
double weights_total(const double *w, size_t n);
const char *weights_check(const double *w, size_t n, size_t *which);
/* Never an index of zero weight, whatever the rounding. */
size_t weights_choose(Rng *rng, const double *w, size_t n);
Expr weights_total_form(DensityForm *d);
double weights_mean(const double *values, const double *w, size_t n); /* without `values`, of 1, 2... */

/* a + b, which for the shapes m s and (1 - m) s is s, and so the same for every row. */
Expr shapes_total_form(ExprPool *pool, Expr a, Expr b);

double draw_by_inversion(const Dist *dist, Rng *rng, const double *p);

static inline double clamp(double x, double lower, double upper)
{
    return x < lower ? lower : x > upper ? upper : x;
}

/* Keep a draw that overflowed or underflowed off the ends of its support. */
static inline double keep_finite(double x)
{
    return clamp(x, -DBL_MAX, DBL_MAX);
}

static inline double keep_positive(double x)
{
    return clamp(x, DBL_MIN, DBL_MAX);
}

/* The log probability of a tail, given that of the same tail or, if `other`, of the other. */
static inline double tail_from(double log_probability, bool other)
{
    return other ? special_log_complement(log_probability) : log_probability;
}

/* A tail at a point with all of the mass above it, and at one with none. */
static inline double tail_before_support(bool upper)
{
    return upper ? 0 : -INFINITY;
}

static inline double tail_after_support(bool upper)
{
    return upper ? -INFINITY : 0;
}

static inline double normal_log_density(double x, double mean, double precision)
{
    return (log(precision) - LOG_2PI - (x - mean) * precision * (x - mean)) / 2;
}

/* P(Y <= y) = exp(-exp(-y)). Beyond GUMBEL_FAR, the upper tail is exp(-y) to every digit. */
static const double GUMBEL_FAR = 40;

static inline double standard_gumbel_log_tail(double y, bool upper)
{
    return upper && y > GUMBEL_FAR ? -y : tail_from(-exp(-y), upper);
}

static inline double standard_gumbel_quantile(double log_probability, bool upper)
{
    return upper && log_probability < -GUMBEL_FAR ? -log_probability
                                                  : -log(-tail_from(log_probability, upper));
}

/* The quantile of a distribution that has no formula for it, found from its tails. */
double search_quantile(const Dist *dist, double log_probability, const double *p, bool upper);
#define QUANTILE_BY_SEARCH(prefix)                                                                           \
    static double prefix##_quantile(double log_probability, const double *p, bool upper)                     \
    {                                                                                                        \
        return search_quantile(&dist_##prefix, log_probability, p, upper);                                   \
    }

/* A function with one peak, as its log. */
typedef struct {
    double (*log_value)(double at, const void *context);
    const void *context;
} Peak;

/* The log of its sum over the whole numbers from `first` up. Terms are taken outwards from `start`, until
 * they no longer count; with a `stride` over 1, each stands for that many. */
double peak_log_sum(Peak peak, double start, double first, double stride);

/* The log of its integral over the real line. `step` is at most half the width of its sharpest bend. */
double peak_log_integral(Peak peak, double start, double step);

/* The noncentral distributions are summed as mixtures. Every term is positive, so the far tails keep their
 * digits, which they do not in Rmath. */
typedef enum { PART_DENSITY, PART_LOWER_TAIL, PART_UPPER_TAIL } MixturePart;

typedef struct {
    MixturePart part;
    double x, df, noncentrality;
} Mixture;
