/* chart.h: free coordinates for constrained unknowns, so that a proposal can go anywhere. */
#pragma once

#include "runtime/ir/code.h"

/* Ends that never move; infinite where there is none. The coordinate is x, a log or a logit. */
typedef struct {
    double lower, upper;
} Range;

double range_to_free(Range range, double x);
/* NaN where rounding would put the value on an end. */
double range_from_free(Range range, double z);
/* dx / dz, and the derivative of its log by z. */
double range_stretch(Range range, double x);
double range_stretch_slope(Range range, double x);

typedef enum {
    CHART_RANGE,
    CHART_SIMPLEX,     /* the logs of the elements over the last */
    CHART_COVARIANCE,  /* the Cholesky factor, with the log of its diagonal */
    CHART_PRECISION,   /* that of its inverse, in which a posterior is nearer to normal */
    CHART_CORRELATION, /* each row of the Cholesky factor over its diagonal */
} ChartKind;

typedef struct {
    ChartKind kind;
    uint32_t size; /* a simplex's length or a matrix's side */
    const Slot *slots;
    Range range;
} Chart;

uint32_t chart_dimension(const Chart *chart);
uint32_t chart_slot_count(const Chart *chart);

/* Both return the log Jacobian; chart_write gives -inf where the coordinates are too far out to
 * represent. `work` holds twice chart_slot_count numbers. */
double chart_read(const Chart *chart, const double *values, double *z, double *work);
double chart_write(const Chart *chart, const double *z, double *values, double *work);
