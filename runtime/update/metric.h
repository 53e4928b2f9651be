/* metric.h: the shape that Hamiltonian moves assume, learnt from draws and their gradients together.
 *
 * If the draws have covariance A and the gradients B, it is the geometric mean of A and inverse(B). For a
 * normal target that is exact after a few draws (Seyboldt, Carlson and Carpenter, arXiv:2603.18845). */
#pragma once

#include "runtime/math/rng.h"
#include "runtime/update/covariance.h"

/* The root of `draws` is that of the metric's covariance, and the root of `gradients` is that covariance. */
typedef struct {
    AdaptedCovariance draws, gradients;
} Metric;

size_t metric_length(size_t n);
Metric metric_at(double *memory, size_t n);

/* Returns its energy. */
double metric_draw_momentum(const Metric *metric, Rng *rng, double *momentum);
void metric_velocity(const Metric *metric, const double *momentum, double *velocity);

/* In place. Returns the log Jacobian of the way back. */
double metric_whiten(const Metric *metric, double *position);

void metric_observe(const Metric *metric, const double *z, const double *gradient);
/* Of the draws since the last fit. */
void metric_variances(const Metric *metric, double *variances);
/* From what was observed since the last fit. With few draws, it keeps near the old shape. A `conditional`
 * target is narrower than the draws, so only the gradients count. */
void metric_fit(const Metric *metric, bool conditional);
