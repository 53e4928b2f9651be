/* With h = sqrt(lambda / x), a = h (x - mean) / mean and b = a + 2 h, the density is h phi(a) / x, and
 *     P(X <= x) = phi(a) (R(-a) + R(b)),    P(X > x) = phi(a) (R(a) - R(b)),
 * where phi is the normal density and R(z) = Phi(-z) / phi(z) is Mills' ratio. This is the distribution
 * function of Chhikara and Folks, less its factor exp(2 lambda / mean), which overflows. */
#include "runtime/math/dist/positive/positive.h"

/* From here on, a dozen terms of the asymptotic series give every digit. */
static const double SERIES_FROM = 20;

static double log_phi(double z)
{
    return normal_log_density(z, 0, 1);
}

/* -R'(z) = 1 - z R(z) = 1 / z^2 - 3 / z^4 + 15 / z^6 - ... (Abramowitz and Stegun, 26.2.12). */
static double mills_decline(double z)
{
    if (z < SERIES_FROM)
        return 1 - z * special_phi(-z) / exp(log_phi(z));
    double sum = 0;
    for (int odd = 23; odd > 0; odd -= 2)
        sum = odd / z / z * (1 - sum);
    return sum;
}

static double mills_ratio(double z)
{
    return z < SERIES_FROM ? special_phi(-z) / exp(log_phi(z)) : (1 - mills_decline(z)) / z;
}

/* log(R(a) - R(a + 2 h)). Where they would cancel, it integrates -R' by Gauss's two-point rule. */
static double log_mills_difference(double a, double h)
{
    if (h > 1e-3 * fmax(1, a))
        return log(mills_ratio(a) - mills_ratio(a + 2 * h));
    return log(h) + log(mills_decline(a + h - h / sqrt(3)) + mills_decline(a + h + h / sqrt(3)));
}

static double standard_score(double x, const double *p)
{
    return sqrt(p[1]) / sqrt(x) * ((x - p[0]) / p[0]);
}

static double inv_gauss_log_density(const double *x, const double *p, UNUSED size_t n)
{
    return *x > 0 && *x < INFINITY ? log(p[1]) / 2 - 1.5 * log(*x) + log_phi(standard_score(*x, p))
                                   : -INFINITY;
}

static double inv_gauss_log_tail(double x, const double *p, bool upper)
{
    if (x <= 0 || x == INFINITY)
        return x <= 0 ? tail_before_support(upper) : tail_after_support(upper);
    double a = standard_score(x, p), h = sqrt(p[1]) / sqrt(x);
    bool above = a > -1; /* that tail is then under 0.85, so its complement keeps its digits */
    double log_tail = log_phi(a);
    if (log_tail > -INFINITY)
        log_tail += above ? log_mills_difference(a, h) : log(mills_ratio(-a) + mills_ratio(a + 2 * h));
    return tail_from(log_tail, above != upper);
}

QUANTILE_BY_SEARCH(inv_gauss)

/* a^2 is chi-squared, and a draw of it has the two roots mean / r and mean r. The first is taken with
 * probability r / (1 + r) (Michael, Schucany and Haas 1976). */
static void inv_gauss_draw(Rng *rng, double *x, const double *p, UNUSED size_t n)
{
    double z = rng_normal(rng), w = p[0] / p[1] * z * z / 2, r = 1 + w + sqrt(w) * sqrt(2 + w);
    *x = keep_positive(rng_uniform(rng) * (1 + 1 / r) < 1 ? p[0] / r : p[0] * r);
}

static void inv_gauss_form(DensityForm *d)
{
    ExprPool *pool = d->pool;
    Expr x = *d->x, mean = positive(d, d->p[0]), lambda = positive(d, d->p[1]);
    supported_if(d, LT(NUM(0), x));
    add(d, HALF(SUB(LOG_OF(lambda), NUM(LOG_2PI))));
    subtract(d, MUL(NUM(1.5), LOG(x)));
    subtract(d, MUL(HALF(lambda), MUL(DIV(NUM(1), x), SQUARE(DIV(SUB(x, mean), mean)))));
}

const Dist dist_inv_gauss = {
    .id = DIST_INV_GAUSS,
    .name = "dinv.gauss",
    .about = "Inverse Gaussian with variance mean^3 / lambda",
    PARAMS({"mean", .role = PARAM_CENTRE}, {.name = "lambda"}),
    .check = check_two_positive,
    .support = support_non_negative,
    SCALAR_FUNCTIONS(inv_gauss),
    .mean = mean_is_first,
    .form = inv_gauss_form,
};
