/* The only file that sees Rmath, whose macros clash with ordinary names. Rmath prints when it doubts
 * a result, so each call here is kept to arguments for which it does not. */
#include "runtime/math/special.h"

#include <float.h>
#include <math.h>

#define MATHLIB_STANDALONE
#include <Rmath.h>

/* Below this size, terms in log gamma cancel too little to need the saddle point forms (Loader 2000). */
static const double PLAIN_SHAPE = 1e3;

double special_phi(double x)
{
    return pnorm(x, 0, 1, true, false);
}

double special_log_phi(double x)
{
    return pnorm(x, 0, 1, true, true);
}

double special_phi_inverse(double probability)
{
    return qnorm(probability, 0, 1, true, false);
}

double special_log_phi_inverse(double log_probability)
{
    double x = qnorm(log_probability, 0, 1, true, true);
    /* Before R 4.3, qnorm has as few as five digits out here. Newton's steps restore the rest. */
    for (int step = 0; step < 3 && x < -27 && x > -1e150; step++)
        x += (special_log_phi(x) - log_probability) / (x + 1 / x);
    return x;
}

double special_log_gamma(double x)
{
    int sign = 0;
    return lgamma_r(x, &sign);
}

double special_digamma(double x)
{
    return x > 0 ? digamma(x) : NAN;
}

double special_log_beta(double a, double b)
{
    double small = fmin(a, b), large = fmax(a, b);
    if (large < 10)
        return special_log_gamma(a) + special_log_gamma(b) - special_log_gamma(a + b);
    if (large < 1e306)
        return lbeta(a, b);
    if (small < 1e290)
        return special_log_gamma(small) - small * log(large);
    return -small * log1p(large / small) - large * log1p(small / large);
}

double special_log_choose(double n, double k)
{
    return k == 0 || k == n ? 0 : -log1p(n) - special_log_beta(n - k + 1, k + 1);
}

double special_log_complement(double log_p)
{
    return log_p > -M_LN2 ? log(-expm1(log_p)) : log1p(-exp(log_p));
}

double special_log_sum(double log_a, double log_b)
{
    return log_a == -INFINITY ? log_b : logspace_add(log_a, log_b);
}

/* power log(x), where 0 to the power 0 is 1. */
static double log_power(double x, double power)
{
    return power == 0 ? 0 : power * log(x);
}

/* k log(x / k) - (x - k) - log(k! e^k / k^k), for a large k. `gap` is x - k, which callers know best. */
static double saddle_point(double k, double gap, double log_x)
{
    double deviance = gap > -k / 2 ? k * log1pmx(gap / k) : k * (log_x - log(k)) - gap;
    return deviance - M_LN_SQRT_2PI - log(k) / 2 - (1 - 1 / (30 * k * k)) / (12 * k);
}

double special_gamma_log_density(double x, double shape)
{
    if (x == INFINITY)
        return -INFINITY;
    if (shape < PLAIN_SHAPE)
        return log_power(x, shape - 1) - x - special_log_gamma(shape);
    return saddle_point(shape - 1, x - (shape - 1), log(x));
}

double special_gamma_log_tail(double x, double shape, bool upper)
{
    if (shape > 1e300) /* pgamma overflows */
        return (x < shape) == upper ? 0 : -INFINITY;
    return pgamma(x, shape, 1, !upper, true);
}

double special_gamma_quantile(double log_probability, double shape, bool upper)
{
    if (log_probability > -M_LN2) /* qgamma loses the digits of a probability near 1 */
    {
        log_probability = special_log_complement(log_probability);
        upper = !upper;
    }
    if (upper && log_probability < -1e20 * (shape + 1)) /* and overflows out here */
        return -log_probability;
    if (shape > 1e34 &&
        log_probability > -1e-10 * shape) /* and here, where the normal limit has every digit */
        return shape + sqrt(shape) * special_log_phi_inverse(log_probability) * (upper ? -1 : 1);
    return qgamma(log_probability, shape, 1, !upper, true);
}

double special_beta_log_density(double x, double y, double a, double b)
{
    if (fmin(a, b) >= PLAIN_SHAPE) {
        double gap = (b - 1) * x - (a - 1) * y, n = fmin(a + b - 2, DBL_MAX), log_n = log(n);
        return log1p(n) + saddle_point(a - 1, gap, log_n + log(x)) +
               saddle_point(b - 1, -gap, log_n + log(y)) - saddle_point(n, 0, log_n);
    }
    double first = x > 0.5 ? (a - 1) * log1p(-y) : log_power(x, a - 1);
    double second = y > 0.5 ? (b - 1) * log1p(-x) : log_power(y, b - 1);
    return first + second - special_log_beta(a, b);
}

/* x^a y^b / (B(a, b) P(X <= x)), by the continued fraction of DiDonato and Morris (1992), which is quick
 * far below the mean. */
static double beta_fraction(double x, double y, double a, double b)
{
    double gap = a * y - b * x + 1, fraction = a / (a + 1) * gap, c = fraction, d = 0;
    for (int n = 1; n < 1000; n++) {
        double share = (b - n) * x / (a + (2 * n - 1)) * n;
        double top = (a + (n - 1)) / (a + (2 * n - 1)) * ((a + (n - 1)) * x + b * x);
        double bottom = n + share + (a + n) / (a + (2 * n + 1)) * (gap + n * (1 + y));
        d = 1 / (bottom + top * d * share);
        c = bottom + top / c * share;
        if (!(fabs(c * d - 1) > DBL_EPSILON && isfinite(c * d)))
            break;
        fraction *= c * d;
    }
    return fraction;
}

/* pbeta, for x up to a half, with arguments brought into the range where it neither underflows nor warns. */
static double beta_near_tail(double x, double a, double b, bool upper)
{
    const double tiny = 1e-100, huge = 1e200;
    double excess = fmax(a, b) / huge;
    if (fmin(a, b) > huge / 1e50) /* a spread that doubles cannot resolve */
        return (x * b < (1 - x) * a) == upper ? 0 : -INFINITY;
    if (excess > 1) { /* b x has its limiting gamma distribution */
        x *= excess;
        b = huge;
    }
    if (fmin(a, b) < tiny) /* all of the mass is at the two ends */
        return -special_log_sum(0, upper ? log(b) - log(a) : log(a) - log(b));
    double least = tiny / fmax(b, 1);
    if (x >= least)
        return pbeta(x, a, b, !upper, true);
    double lower = pbeta(least, a, b, true, true) + a * log(x / least); /* a pure power down here */
    return upper ? special_log_complement(lower) : lower;
}

double special_beta_log_tail(double x, double y, double a, double b, bool upper)
{
    if (x <= 0 || y <= 0)
        return (x <= 0) == upper ? 0 : -INFINITY;
    /* pbeta underflows in the far tails. */
    bool below = x * (b + 1) < y * (a + 1);
    double log_front = special_beta_log_density(x, y, a, b) + log(x) + log(y);
    if (log_front - log(fmin(below ? a : b, 1)) < -200) {
        double far = log_front - log(below ? beta_fraction(x, y, a, b) : beta_fraction(y, x, b, a));
        return below == upper ? special_log_complement(far) : far;
    }
    return x < y ? beta_near_tail(x, a, b, upper) : beta_near_tail(y, b, a, !upper);
}
