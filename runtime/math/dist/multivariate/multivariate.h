/* multivariate.h: distributions of vectors and matrices. */
#pragma once

#include "runtime/base/scratch.h"
#include "runtime/math/dist/parts.h"
#include "runtime/math/linalg.h"
#include "runtime/math/linalg_forms.h"

#include <string.h>

typedef void Whiten(double *out, const double *matrix, size_t n);

typedef struct {
    double squared_distance, log_det_precision;
} Mahalanobis;

/* `p` holds the centre and then the matrix. */
const char *mnorm_check(const double *p, size_t n, size_t *which);
Mahalanobis elliptical_distance(const double *x, const double *p, size_t n, Whiten *whiten);
void elliptical_draw(Rng *rng, double *x, const double *p, size_t n, Whiten *whiten, double scale);
double mnorm_log_density_at(Mahalanobis distance, size_t n);

const char *multi_check(const double *p, size_t n, size_t *which);
double multi_total(const double *p, size_t n);

const char *wish_check(const double *p, size_t n, size_t *which);
/* Adds all of the density but for the power of the value's determinant. */
void wish_add_rest(DensityForm *d, const Expr *precision);
void wish_concentrate(double *p, size_t n);
/* Bartlett's lower triangle A, for which A A' is Wishart with an identity scale. */
void wish_draw_bartlett(Rng *rng, double *a, size_t n, double df);
