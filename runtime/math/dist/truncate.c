/* A scalar distribution cut to an interval, both ends included. */
#include "runtime/math/dist/parts.h"

/* Plain draws cost a small part of an inversion, so a few are tried first. */
enum { REJECTION_TRIES = 6 };

typedef struct {
    double lower, upper; /* within the support */
    bool from_above;     /* the tails below are upper tails, which keep their digits above the median */
    double log_beyond;   /* the tail that lies past the interval */
    double log_mass;
    bool flat; /* so narrow that its tails cancel, and its density is level */
} Truncation;

static bool has_level_density(const Dist *dist, const double *p, const Truncation *cut)
{
    return fabs(dist->log_density(&cut->lower, p, 1) - dist->log_density(&cut->upper, p, 1)) < 1e-4;
}

static Truncation cut_measure(const Dist *dist, const double *p, double lower, double upper)
{
    Truncation cut = {.log_mass = NAN};
    size_t which = 0;
    if (dist->check(p, 1, &which) || isnan(lower) || isnan(upper))
        return cut;
    dist->support(p, 1, &cut.lower, &cut.upper);
    cut.lower = fmax(cut.lower, dist->discrete ? ceil(lower) : lower);
    cut.upper = fmin(cut.upper, dist->discrete ? floor(upper) : upper);
    cut.log_mass = -INFINITY;
    if (cut.lower > cut.upper)
        return cut;

    double before = dist->discrete ? cut.lower - 1 : cut.lower;
    double log_below = before == -INFINITY ? -INFINITY : dist->log_tail(before, p, false);
    double log_above = cut.upper == INFINITY ? -INFINITY : dist->log_tail(cut.upper, p, true);
    cut.from_above = log_above < log_below;
    cut.log_beyond = fmin(log_below, log_above);
    double log_behind = fmax(log_below, log_above);
    double log_with = log_behind < -1e-3
                          ? special_log_complement(log_behind)
                          : dist->log_tail(cut.from_above ? before : cut.upper, p, cut.from_above);
    if (cut.log_beyond < log_with)
        cut.log_mass = log_with + special_log_complement(cut.log_beyond - log_with);

    cut.flat = cut.log_mass < log_with - 12 && has_level_density(dist, p, &cut);
    if (cut.flat) {
        double middle = cut.lower + (cut.upper - cut.lower) / 2;
        cut.log_mass =
            log(cut.upper - before) + dist->log_density(dist->discrete ? &cut.lower : &middle, p, 1);
    }
    return cut;
}

double dist_log_mass(const Dist *dist, const double *p, double lower, double upper)
{
    return dist->log_tail ? cut_measure(dist, p, lower, upper).log_mass : 0;
}

static double interpolate(double lower, double upper, double u)
{
    return isfinite(upper - lower) && lower < upper ? fmin(lower + u * (upper - lower), upper) : NAN;
}

double dist_quantile_between(const Dist *dist, const double *p, double lower, double upper, double u)
{
    if (!dist->log_tail)
        return interpolate(lower, upper, u);
    Truncation cut = cut_measure(dist, p, lower, upper);
    if (!(cut.log_mass > -INFINITY))
        return NAN;
    if (cut.flat && dist->discrete)
        return fmin(floor(interpolate(cut.lower, cut.upper + 1, u)), cut.upper);
    if (cut.flat)
        return interpolate(cut.lower, cut.upper, u);
    double log_tail = special_log_sum(cut.log_beyond, cut.log_mass + (cut.from_above ? log1p(-u) : log(u)));
    return clamp(dist->quantile(fmin(log_tail, 0), p, cut.from_above), cut.lower, cut.upper);
}

double dist_draw_between(const Dist *dist, Rng *rng, const double *p, double lower, double upper)
{
    size_t which = 0;
    if (dist->check(p, 1, &which))
        return NAN;
    double x = NAN;
    for (int attempt = 0; dist->draw && attempt < REJECTION_TRIES; attempt++) {
        dist->draw(rng, &x, p, 1);
        if (lower <= x && x <= upper)
            return x;
    }
    x = dist_quantile_between(dist, p, lower, upper, rng_uniform(rng));
    if (dist->discrete)
        return x;
    double first = 0, last = 0;
    dist->support(p, 1, &first, &last);
    return clamp(clamp(x, first == 0 ? DBL_MIN : nextafter(first, last), nextafter(last, first)), lower,
                 upper);
}
