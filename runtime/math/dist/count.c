/* Distributions of one count. */
#include "runtime/math/dist/parts.h"

static const char *bin_check(const double *p, UNUSED size_t n, size_t *which)
{
    return CHECK_SCALARS(p, which, RULE_PROBABILITY, RULE_COUNT);
}

static void bin_support(const double *p, UNUSED size_t n, double *lower, double *upper)
{
    *lower = 0;
    *upper = p[1];
}

static double bin_log_density(const double *x, const double *p, UNUSED size_t n)
{
    if (!is_count(*x) || *x > p[1])
        return -INFINITY;
    if (*x == 0)
        return p[1] == 0 ? 0 : p[1] * log1p(-p[0]);
    if (*x == p[1])
        return p[1] * log(p[0]);
    return special_beta_log_density(p[0], 1 - p[0], *x + 1, p[1] - *x + 1) - log1p(p[1]);
}

static void bin_draw(Rng *rng, double *x, const double *p, UNUSED size_t n)
{
    *x = rng_binomial(rng, p[0], p[1]);
}

static double bin_log_tail(double x, const double *p, bool upper)
{
    if (x < 0)
        return tail_before_support(upper);
    if (x >= p[1])
        return tail_after_support(upper);
    return special_beta_log_tail(p[0], 1 - p[0], floor(x) + 1, p[1] - floor(x), !upper);
}

QUANTILE_BY_SEARCH(bin)

const Dist dist_bin = {
    .id = DIST_BIN,
    .name = "dbin",
    .alias = "dbinom",
    .about = "Binomial: successes in n trials. The probability comes first, unlike in R",
    .param_count = 2,
    .params = {{.name = "p"}, {.name = "n"}},
    .discrete = true,
    .support_params = 1U << 1,
    .check = bin_check,
    .support = bin_support,
    SCALAR_FUNCTIONS(bin),
};

static const char *bern_check(const double *p, UNUSED size_t n, size_t *which)
{
    return CHECK_SCALARS(p, which, RULE_PROBABILITY);
}

static double bern_log_density(const double *x, const double *p, size_t n)
{
    return bin_log_density(x, (double[]){p[0], 1}, n);
}

static void bern_draw(Rng *rng, double *x, const double *p, UNUSED size_t n)
{
    *x = rng_uniform(rng) < p[0];
}

static double bern_log_tail(double x, const double *p, bool upper)
{
    return bin_log_tail(x, (double[]){p[0], 1}, upper);
}

QUANTILE_BY_SEARCH(bern)

const Dist dist_bern = {
    .id = DIST_BERN,
    .name = "dbern",
    .about = "Bernoulli: 1 with probability p, otherwise 0",
    .param_count = 1,
    .params = {{.name = "p"}},
    .discrete = true,
    .centred = true,
    .check = bern_check,
    .support = support_unit,
    SCALAR_FUNCTIONS(bern),
};

static const char *pois_check(const double *p, UNUSED size_t n, size_t *which)
{
    return CHECK_SCALARS(p, which, RULE_NON_NEGATIVE);
}

static double pois_log_density(const double *x, const double *p, UNUSED size_t n)
{
    return is_count(*x) ? special_gamma_log_density(p[0], *x + 1) : -INFINITY;
}

static void pois_draw(Rng *rng, double *x, const double *p, UNUSED size_t n)
{
    *x = rng_poisson(rng, p[0]);
}

static double pois_log_tail(double x, const double *p, bool upper)
{
    if (x < 0)
        return tail_before_support(upper);
    return x == INFINITY ? tail_after_support(upper) : special_gamma_log_tail(p[0], floor(x) + 1, !upper);
}

QUANTILE_BY_SEARCH(pois)

const Dist dist_pois = {
    .id = DIST_POIS,
    .name = "dpois",
    .about = "Poisson; the mean may be 0",
    .param_count = 1,
    .params = {{.name = "mean"}},
    .discrete = true,
    .centred = true,
    .check = pois_check,
    .support = support_non_negative,
    SCALAR_FUNCTIONS(pois),
};

static const char *negbin_check(const double *p, UNUSED size_t n, size_t *which)
{
    if (!(p[0] > 0 && p[0] <= 1))
        return blame(which, 0, "must be above 0 and at most 1");
    return blame(which, 1, check_value(p[1], RULE_NON_NEGATIVE));
}

static double negbin_log_density(const double *x, const double *p, UNUSED size_t n)
{
    if (*x == 0)
        return p[1] * log(p[0]);
    if (!is_count(*x) || p[1] == 0)
        return -INFINITY;
    return special_beta_log_density(p[0], 1 - p[0], p[1], *x + 1) + log(p[0]) - log(p[1] + *x);
}

static void negbin_draw(Rng *rng, double *x, const double *p, UNUSED size_t n)
{
    *x = p[1] == 0 ? 0 : rng_poisson(rng, keep_finite(rng_gamma(rng, p[1]) * (1 - p[0]) / p[0]));
}

static double negbin_log_tail(double x, const double *p, bool upper)
{
    if (x < 0)
        return tail_before_support(upper);
    if (x == INFINITY || p[1] == 0)
        return tail_after_support(upper);
    return special_beta_log_tail(p[0], 1 - p[0], p[1], floor(x) + 1, upper);
}

QUANTILE_BY_SEARCH(negbin)

const Dist dist_negbin = {
    .id = DIST_NEGBIN,
    .name = "dnegbin",
    .alias = "dnbinom",
    .about = "Negative binomial: failures before success r, with mean r (1 - p) / p; r need not be whole",
    .param_count = 2,
    .params = {{.name = "p"}, {.name = "r"}},
    .discrete = true,
    .check = negbin_check,
    .support = support_non_negative,
    SCALAR_FUNCTIONS(negbin),
};

static const char *hyper_check(const double *p, UNUSED size_t n, size_t *which)
{
    const char *broken = CHECK_SCALARS(p, which, RULE_COUNT, RULE_COUNT, RULE_COUNT, RULE_POSITIVE);
    if (broken)
        return broken;
    if (p[0] + p[1] > 1e9) /* the normalising sum would take too long */
        return blame(which, p[1] > p[0], "must leave n1 + n2 at most 1e9");
    return blame(which, 2, p[2] <= p[0] + p[1] ? NULL : "must be at most n1 + n2");
}

static void hyper_support(const double *p, UNUSED size_t n, double *lower, double *upper)
{
    *lower = fmax(0, p[2] - p[1]);
    *upper = fmin(p[0], p[2]);
}

/* The probability of x + 1, over that of x. It falls as x grows. */
static double hyper_ratio(double x, const double *p)
{
    return (p[0] - x) * (p[2] - x) / ((x + 1) * (p[1] - p[2] + x + 1)) * p[3];
}

/* The weights on one side of the mode, as far as `end`, in units of the mode's. */
static double hyper_side(const double *p, double mode, double end)
{
    double sum = 0, weight = 1;
    for (int steps = 0; steps < fabs(end - mode) && weight > DBL_EPSILON * sum; steps++) {
        weight *= end > mode ? hyper_ratio(mode + steps, p) : 1 / hyper_ratio(mode - steps - 1, p);
        sum += weight;
    }
    return sum;
}

/* The log of the total weight of the counts from `first` to `last`. */
static double hyper_log_total(const double *p, double first, double last)
{
    double lower = 0, upper = 0;
    hyper_support(p, 1, &lower, &upper);
    first = fmax(first, lower);
    last = fmin(last, upper);
    if (first > last)
        return -INFINITY;
    double mode = first;
    for (double high = last; mode < high;) {
        double x = floor(mode + (high - mode) / 2);
        if (hyper_ratio(x, p) > 1)
            mode = x + 1;
        else
            high = x;
    }
    return special_log_choose(p[0], mode) + special_log_choose(p[1], p[2] - mode) + mode * log(p[3]) +
           log1p(hyper_side(p, mode, first) + hyper_side(p, mode, last));
}

static double hyper_log_density(const double *x, const double *p, UNUSED size_t n)
{
    return is_count(*x) ? hyper_log_total(p, *x, *x) - hyper_log_total(p, 0, INFINITY) : -INFINITY;
}

static double hyper_log_tail(double x, const double *p, bool upper)
{
    double below = hyper_log_total(p, 0, floor(x)), above = hyper_log_total(p, floor(x) + 1, INFINITY);
    return -special_log_sum(0, upper ? below - above : above - below);
}

QUANTILE_BY_SEARCH(hyper)

static void hyper_draw(Rng *rng, double *x, const double *p, UNUSED size_t n)
{
    *x = hyper_quantile(-rng_exponential(rng), p, false);
}

const Dist dist_hyper = {
    .id = DIST_HYPER,
    .name = "dhyper",
    .about = "Fisher's noncentral hypergeometric: how many of those drawn from n1 + n2 are among the n1, "
             "at odds ratio psi",
    .param_count = 4,
    .params = {{.name = "n1"}, {.name = "n2"}, {.name = "drawn"}, {.name = "psi"}},
    .discrete = true,
    .support_params = 1U << 0 | 1U << 1 | 1U << 2,
    .check = hyper_check,
    .support = hyper_support,
    SCALAR_FUNCTIONS(hyper),
};

static const char *betabin_check(const double *p, UNUSED size_t n, size_t *which)
{
    return CHECK_SCALARS(p, which, RULE_POSITIVE, RULE_POSITIVE, RULE_COUNT);
}

static void betabin_support(const double *p, size_t n, double *lower, double *upper)
{
    bin_support(p + 1, n, lower, upper);
}

static double betabin_log_density(const double *x, const double *p, UNUSED size_t n)
{
    if (!is_count(*x) || *x > p[2])
        return -INFINITY;
    return special_log_choose(p[2], *x) + special_log_beta(p[0] + *x, p[1] + (p[2] - *x)) -
           special_log_beta(p[0], p[1]);
}

static void betabin_draw(Rng *rng, double *x, const double *p, UNUSED size_t n)
{
    *x = rng_binomial(rng, rng_beta(rng, p[0], p[1]), p[2]);
}

typedef struct {
    double a, b, rank, rest;
    bool upper;
} Ranking;

/* At most k trials succeed if p is below the (k + 1)th smallest of n uniforms, whose logit is `at`. */
static double ranking_term(double at, const void *context)
{
    const Ranking *r = context;
    double u = 1 / (1 + exp(-at)), v = 1 / (1 + exp(at));
    return special_beta_log_density(u, v, r->rank, r->rest) + log(u) + log(v) +
           special_beta_log_tail(u, v, r->a, r->b, r->upper);
}

static double betabin_log_tail(double x, const double *p, bool upper)
{
    if (x < 0)
        return tail_before_support(upper);
    if (x >= p[2])
        return tail_after_support(upper);
    Ranking r = {.a = p[0], .b = p[1], .rank = floor(x) + 1, .rest = p[2] - floor(x)};
    r.upper = r.rank / r.rest > r.a / r.b;
    double successes = r.a + r.rank, failures = r.b + r.rest,
           step = 0.4 / (1 + sqrt(fmin(successes, failures)));
    double smaller = peak_log_integral((Peak){ranking_term, &r}, log(successes) - log(failures), step);
    return tail_from(fmin(smaller, 0), r.upper != upper);
}

QUANTILE_BY_SEARCH(betabin)

const Dist dist_betabin = {
    .id = DIST_BETABIN,
    .name = "dbetabin",
    .alias = "dbetabinom",
    .about = "Beta-binomial: dbin(p, n) with p from dbeta(a, b)",
    .param_count = 3,
    .params = {{.name = "a"}, {.name = "b"}, {.name = "n"}},
    .discrete = true,
    .support_params = 1U << 2,
    .check = betabin_check,
    .support = betabin_support,
    SCALAR_FUNCTIONS(betabin),
};
