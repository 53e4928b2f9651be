/* transform.h: unconstrained coordinates z for constrained unknowns x, so that a proposal can go anywhere.
 *
 * The density of z is that of x times |dx / dz|. A simplex takes Aitchison's (1982) additive log ratios.
 * Each row of a covariance takes its log standard deviation, and the inverse hyperbolic sines of its Cholesky
 * factor's entries over their diagonal. With two rows that is Fisher's z of the correlation. */
#pragma once

#include "runtime/ir/formula.h"

#include <math.h>

/* Ends that never move; infinite where there is none. z = log(x - lower) - log(upper - x), less the
 * term of an end that is missing; z = x with neither. */
typedef struct {
    double lower, upper;
} Range;

/* Equal for ranges that have ends on the same sides, and below 4. */
static inline unsigned range_sides(Range range)
{
    return 2U * (isfinite(range.lower) != 0) + (isfinite(range.upper) != 0);
}

double range_to_free(Range range, double x);
/* NaN where rounding would put the value on an end. */
double range_from_free(Range range, double z);
/* dx / dz, and the derivative of its log by z. */
double range_stretch(Range range, double x);
double range_stretch_slope(Range range, double x);
/* For a kernel: x after its coordinate gains `step`. An end is EXPR_NONE where there is none. If there is
 * one, sets the log ratio of dx / dz after and before. */
Expr range_step(ExprPool *pool, Expr lower, Expr upper, Expr x, Expr step, Expr *log_ratio);

typedef enum {
    TRANSFORM_RANGE,
    TRANSFORM_SIMPLEX,   /* the logs of the elements over the last */
    TRANSFORM_PARTITION, /* a simplex again: the logits of its running totals, which must rise */
    TRANSFORM_COVARIANCE,
    TRANSFORM_PRECISION,   /* by its inverse, in which a posterior is nearer to normal */
    TRANSFORM_CORRELATION, /* with no standard deviations */
} TransformKind;

typedef struct {
    TransformKind kind;
    uint32_t size; /* a simplex's length or a matrix's side */
    const Slot *slots;
    Range range;
    /* A covariance's Cholesky factor as it is, so that a singular matrix, where a maximum often is, has
     * finite coordinates. The Jacobian then only tells whether it is finite. */
    bool plain_factor;
} Transform;

uint32_t transform_dimension(const Transform *transform);
uint32_t transform_slot_count(const Transform *transform);

/* A matrix's Jacobian has the product of its factor's diagonal to this power. */
double transform_jacobian_power(const Transform *transform);

/* Both return the log Jacobian; writing gives -inf where the coordinates are too far out to
 * represent. `work` holds twice transform_slot_count numbers. */
double transforms_read(const Transform *transforms, size_t count, const double *values, double *z,
                       double *work);
double transforms_write(const Transform *transforms, size_t count, const double *z, double *values,
                        double *work);

/* Between their slots and a list of transform_slot_count numbers for each. */
void transforms_save(const Transform *transforms, size_t count, const double *values, double *kept);
void transforms_restore(const Transform *transforms, size_t count, const double *kept, double *values);
