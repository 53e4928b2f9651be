/* transform.h: free coordinates for constrained unknowns, so that a proposal can go anywhere. */
#pragma once

#include "runtime/ir/code.h"

#include <math.h>

/* Ends that never move; infinite where there is none. The coordinate is x, a log or a logit. */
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

typedef enum {
    TRANSFORM_RANGE,
    TRANSFORM_SIMPLEX,     /* the logs of the elements over the last */
    TRANSFORM_COVARIANCE,  /* the Cholesky factor, with the log of its diagonal */
    TRANSFORM_PRECISION,   /* that of its inverse, in which a posterior is nearer to normal */
    TRANSFORM_CORRELATION, /* each row of the Cholesky factor over its diagonal */
} TransformKind;

typedef struct {
    TransformKind kind;
    uint32_t size; /* a simplex's length or a matrix's side */
    const Slot *slots;
    Range range;
} Transform;

uint32_t transform_dimension(const Transform *transform);
uint32_t transform_slot_count(const Transform *transform);

/* Both return the log Jacobian; transform_write gives -inf where the coordinates are too far out to
 * represent. `work` holds twice transform_slot_count numbers. */
double transform_read(const Transform *transform, const double *values, double *z, double *work);
double transform_write(const Transform *transform, const double *z, double *values, double *work);
