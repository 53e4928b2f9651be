/* Quantiles, sums and integrals that have no formula. */
#include "runtime/math/dist/parts.h"

#include <string.h>

/* Doubles numbered in order. Halving a range of these pins any root down in 64 steps, whatever its scale. */
static int64_t ordinal(double x)
{
    double size = fabs(x);
    int64_t bits = 0;
    memcpy(&bits, &size, sizeof bits);
    return x < 0 ? -bits : bits;
}

static double halfway(double low, double high)
{
    int64_t middle = (int64_t)(((__int128)ordinal(low) + ordinal(high)) / 2);
    int64_t bits = middle < 0 ? -middle : middle;
    double size = 0;
    memcpy(&size, &bits, sizeof size);
    return middle < 0 ? -size : size;
}

/* The least count whose distribution function reaches the probability. */
static double search_count(const Dist *dist, double target, const double *p, bool upper, double low,
                           double high)
{
    /* A probability that came from the distribution function must lead back to its count. */
    double slack = 1e-13 * fabs(target);
    while (low < high) {
        double x = floor(high == INFINITY ? 2 * low + 1 : low + (high - low) / 2);
        if (x >= high)
            break;
        double tail = dist->log_tail(x, p, upper);
        if (upper ? tail <= target + slack : tail >= target - slack)
            high = x;
        else
            low = fmax(x + 1, nextafter(x, INFINITY));
    }
    return high;
}

/* Halves the bracket until its ends are of one size, and then takes Newton's steps where they stay in it. */
static double search_real(const Dist *dist, double target, const double *p, bool upper, double low,
                          double high)
{
    enum { NEWTON_STEPS = 20 };
    int newton_steps = 0;
    double x = halfway(low, high);
    while (low < x && x < high) {
        double tail = dist->log_tail(x, p, upper), excess = upper ? target - tail : tail - target;
        if (excess == 0)
            return x;
        *(excess > 0 ? &high : &low) = x;
        double next = NAN;
        if (high - low < fabs(x) && tail > -1e12 && newton_steps++ < NEWTON_STEPS)
            next = x - excess * exp(tail - dist->log_density(&x, p, 1));
        if (fabs(next - x) <= 4 * DBL_EPSILON * fabs(x) && fabs(excess) < 1e-3)
            return clamp(next, low, high);
        x = low < next && next < high ? next : halfway(low, high);
    }
    return high;
}

double search_quantile(const Dist *dist, double log_probability, const double *p, bool upper)
{
    double low = 0, high = 0;
    dist->support(p, 1, &low, &high);
    if (!(log_probability <= 0))
        return NAN;
    if (log_probability == 0 || log_probability == -INFINITY)
        return (log_probability == 0) == upper ? low : high;
    bool flip = log_probability > -M_LN2; /* the smaller tail has the digits */
    double target = tail_from(log_probability, flip);
    return (dist->discrete ? search_count : search_real)(dist, target, p, upper != flip, low, high);
}

double peak_log_sum(Peak peak, double start, double first, double stride)
{
    enum { MAX_TERMS = 1000000, NEGLIGIBLE = 45 };
    double top = peak.log_value(start, peak.context), sum = 1; /* the sum is in units of exp(top) */
    if (!(fabs(top) < 1e14)) /* rounding would hide the peak, and the other terms change no leading digit */
        return top;
    for (int direction = -1; direction <= 1; direction += 2)
        for (int k = 1; k < MAX_TERMS; k++) {
            double at = start + direction * k * stride;
            double term = at < first ? -INFINITY : peak.log_value(at, peak.context);
            if (!(term > top - NEGLIGIBLE) || at == start)
                break;
            sum = term > top ? sum * exp(top - term) + 1 : sum + exp(term - top);
            top = fmax(top, term);
        }
    return top + log(sum * stride);
}

typedef struct {
    Peak peak;
    double start, step;
} Grid;

/* Steps are nearly even for this many points, and then grow, so that a long tail is soon crossed. */
static const double EVEN_POINTS = 200;

static double grid_log_value(double point, const void *context)
{
    const Grid *grid = context;
    double stretch = sinh(point / EVEN_POINTS), at = grid->start + grid->step * EVEN_POINTS * stretch;
    return grid->peak.log_value(at, grid->peak.context) + log(hypot(1, stretch));
}

double peak_log_integral(Peak peak, double start, double step)
{
    /* On a smooth integrand that dies away, the trapezoid rule converges geometrically. */
    Grid grid = {peak, start, step};
    return log(step) + peak_log_sum((Peak){grid_log_value, &grid}, 0, -INFINITY, 1);
}
