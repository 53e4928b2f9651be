/* dist.h: the table of distributions. Checks, the planner, samplers, reports and the manual all read it.
 *
 * Each source in a subfolder is one row: NAME.c defines dist_NAME, and list.mk makes the table from the
 * names.
 *
 * Parameters come flat in `p`, one after another. A distribution has one size `n`: each of its
 * vectors has n elements and each matrix n x n, column-major. All functions are thread-safe.
 *
 * This folder holds the table, and what several distributions share. */
#pragma once

#include "runtime/math/dist/list.h"
#include "runtime/math/rng.h"

#include <stdbool.h>
#include <stddef.h>

#define DIST_ENUMERATOR(name, NAME) DIST_##NAME,
typedef enum {
    DISTRIBUTIONS(DIST_ENUMERATOR) DIST_COUNT
} DistId; /* never stored: a new row moves the others */
#undef DIST_ENUMERATOR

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

typedef enum {
    PARAM_OTHER,
    PARAM_CENTRE,     /* the mean or the median */
    PARAM_LOG_CENTRE, /* the log of the median */
    PARAM_PROPORTION, /* the mean of each trial; without PARAM_TRIALS there is one trial */
    PARAM_TRIALS,
    /* Only second. Then x = p[0] + scale z, where z depends only on any later parameters, and the scale is:
     */
    PARAM_PRECISION,  /* 1 / sqrt(p[1]) */
    PARAM_RATE,       /* 1 / p[1] */
    PARAM_COVARIANCE, /* sqrt(p[1]) */
} ParamRole;

typedef struct {
    const char *name; /* as in a named argument: "mean", "tau" */
    Rank rank;
    ParamRole role;
} DistParam;

/* What is normal, with a mean and a precision or covariance as the parameters. */
typedef enum { GAUSSIAN_NONE, GAUSSIAN_IDENTITY, GAUSSIAN_LOG } Gaussian;

typedef struct DensityForm DensityForm;

typedef struct {
    DistId id;
    const char *name, *alias;
    const char *about; /* the parameterisation, for the manual */
    size_t param_count;
    DistParam params[DIST_MAX_PARAMS];
    Rank rank;
    Tie tie;
    bool discrete;
    bool symmetric;  /* about its first parameter, over all numbers */
    bool observable; /* a function of its parents that data constrain: dinterval, dround, dsum */
    bool truncatable;
    Gaussian gaussian;
    bool uniform;            /* its density is level over its support */
    bool categorical;        /* its values are 1 to n, one for each weight */
    bool listed;             /* its values are those of its support_params */
    bool adds;               /* its value is the sum of its parameters */
    bool ignores_value;      /* its density does not read x */
    bool precision_matrix;   /* with TIE_COVARIANCE: its value is meant as the inverse of a covariance */
    unsigned support_params; /* bit k is set if parameter k moves the ends of the support */

    /* NULL if the parameters are valid; otherwise the rule that parameter *which breaks, worded to
     * follow its name: "must be positive and finite". */
    const char *(*check)(const double *p, size_t n, size_t *which);
    /* The ends of each element. Given NaN for a parameter, an end is NaN or holds whatever that parameter is.
     */
    void (*support)(const double *p, size_t n, double *lower, double *upper);
    /* The rest assume valid parameters. */
    double (*log_density)(const double *x, const double *p, size_t n); /* -inf outside the support */
    /* NULL if improper. A continuous draw has a finite density: it never rounds onto an end. */
    void (*draw)(Rng *rng, double *x, const double *p, size_t n);
    /* For scalars of scalar parameters, else NULL: log P(X <= x) or log P(X > x), and its inverse. */
    double (*log_tail)(double x, const double *p, bool upper);
    double (*quantile)(double log_probability, const double *p, bool upper);

    /* The rest are optional. */
    /* The log density for lanes (form.h). Without it, and unless it is Gaussian, each lane calls log_density.
     */
    void (*form)(DensityForm *d);
    /* The same for a value whose elements are tied, and known to be valid. It is only for gradients. */
    void (*tied_form)(DensityForm *d);
    /* Of element k; the centre if it is symmetric. Without it, the quantiles are integrated. */
    double (*mean)(const double *p, size_t n, size_t k);
    double (*total)(const double *p, size_t n); /* what tied elements add up to */
    /* Narrows it about the same centre, to draw a starting value from. Without it, a central quantile is
     * taken. */
    void (*concentrate)(double *p, size_t n);
} Dist;

const Dist *dist_get(DistId id);
const Dist *dist_find(const char *name); /* by name or alias; NULL if there is none */

/* The first parameter with this role, or param_count. */
size_t dist_find_role(const Dist *dist, ParamRole role);
bool dist_is_location_scale(const Dist *dist);
/* A vector with a centre and a matrix, any part of which has the same family: the normal and Student's t. */
bool dist_is_elliptical(const Dist *dist);

/* Of the observable functions: its value counts the cuts below its first parameter, or is that rounded. */
static inline bool dist_cuts(const Dist *dist)
{
    return dist->observable && dist->discrete && !dist->adds;
}

static inline bool dist_rounds(const Dist *dist)
{
    return dist->observable && !dist->discrete && !dist->adds && !dist->ignores_value;
}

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

/* The mean of element k, cut to bounds[0..1] unless they are NULL. NaN for invalid parameters, or for a
 * vector or matrix with no `mean`. */
double dist_mean(const Dist *dist, const double *p, size_t n, size_t k, const double *bounds);
