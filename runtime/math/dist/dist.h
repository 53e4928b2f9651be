/* dist.h: the table of distributions. Checks, samplers, help and the manual all read it.
 *
 * Parameters come flat in `p`, one after another. A distribution has one size `n`: each of its
 * vectors has n elements and each matrix n x n, column-major. All functions are thread-safe. */
#pragma once

#include "runtime/math/rng.h"

#include <stdbool.h>
#include <stddef.h>

typedef enum {
    DIST_NORM,
    DIST_LNORM,
    DIST_T,
    DIST_NT,
    DIST_CAUCHY,
    DIST_LOGIS,
    DIST_DEXP,
    DIST_UNIF,
    DIST_BETA,
    DIST_EXP,
    DIST_GAMMA,
    DIST_INVGAMMA,
    DIST_GEN_GAMMA,
    DIST_WEIB,
    DIST_PAR,
    DIST_CHISQR,
    DIST_NCHISQR,
    DIST_F,
    DIST_GEV,
    DIST_GPAR,
    DIST_FLAT,
    DIST_NORMMIX,
    DIST_BERN,
    DIST_BIN,
    DIST_POIS,
    DIST_NEGBIN,
    DIST_HYPER,
    DIST_BETABIN,
    DIST_CAT,
    DIST_PICK,
    DIST_MULTI,
    DIST_SAMPLE,
    DIST_DIRCH,
    DIST_MNORM,
    DIST_MNORM_VCOV,
    DIST_MT,
    DIST_WISH,
    DIST_INVWISH,
    DIST_LKJ,
    DIST_RW1,
    DIST_LOGLIK,
    DIST_INTERVAL,
    DIST_ROUND,
    DIST_SUM,
    DIST_COUNT
} DistId;

typedef enum { RANK_SCALAR, RANK_VECTOR, RANK_MATRIX } Rank;

/* What ties the elements of a value together. */
typedef enum {
    TIE_NONE,
    TIE_SIMPLEX,     /* they are non-negative and add up to 1 */
    TIE_FIXED_SUM,   /* their sum is fixed by the parameters */
    TIE_COVARIANCE,  /* symmetric positive definite */
    TIE_CORRELATION, /* likewise, with a unit diagonal */
} Tie;

/* How far, relatively, rounding may carry elements from the total that ties them. */
#define TIE_TOLERANCE 1e-6

enum { DIST_MAX_PARAMS = 4 };

typedef struct {
    const char *name; /* as in a named argument: "mean", "tau" */
    Rank rank;
} DistParam;

typedef struct {
    DistId id;
    const char *name, *alias;
    const char *about; /* the parameterisation, for the manual */
    size_t param_count;
    DistParam params[DIST_MAX_PARAMS];
    Rank rank;
    Tie tie;
    bool discrete;
    bool centred;    /* its first parameter is its mean, or its point of symmetry */
    bool observable; /* a function of its parents that data constrain: dinterval, dround, dsum */
    bool truncatable;
    unsigned support_params; /* bit k is set if parameter k moves the ends of the support */

    /* NULL if the parameters are valid; otherwise the rule that parameter *which breaks, worded to
     * follow its name: "must be positive and finite". */
    const char *(*check)(const double *p, size_t n, size_t *which);
    /* The rest assume valid parameters. The ends are those of each element. */
    void (*support)(const double *p, size_t n, double *lower, double *upper);
    double (*log_density)(const double *x, const double *p, size_t n); /* -inf outside the support */
    /* NULL if improper. A continuous draw has a finite density: it never rounds onto an end. */
    void (*draw)(Rng *rng, double *x, const double *p, size_t n);
    /* For scalars of scalar parameters, else NULL: log P(X <= x) or log P(X > x), and its inverse. */
    double (*log_tail)(double x, const double *p, bool upper);
    double (*quantile)(double log_probability, const double *p, bool upper);
} Dist;

const Dist *dist_get(DistId id);
const Dist *dist_find(const char *name); /* by name or alias; NULL if there is none */

size_t dist_rank_length(Rank rank, size_t n);
size_t dist_params_length(const Dist *dist, size_t n);

/* NaN for invalid parameters, -inf outside the support. */
double dist_log_density(const Dist *dist, const double *x, const double *p, size_t n);

/* What to divide n shares by if, as when they were written to two decimals, they add up to nearly 1. Else 1.
 */
double dist_rounded_total(double total, size_t n);

/* log P(lower <= X <= upper), accurate however far out the interval lies. NaN for invalid
 * parameters; 0 for an improper distribution. */
double dist_log_mass(const Dist *dist, const double *p, double lower, double upper);

/* The quantile u of the distribution cut to [lower, upper], and a draw from it. NaN if that has no mass. */
double dist_quantile_between(const Dist *dist, const double *p, double lower, double upper, double u);
double dist_draw_between(const Dist *dist, Rng *rng, const double *p, double lower, double upper);
