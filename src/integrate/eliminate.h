/* eliminate.h: integrates a product of normal densities over the unknowns that enter it linearly. */
#pragma once

#include "kernel/density.h"

typedef struct {
    GaussianRow row;
    bool observed;
} Residual;

/* The log of the integral, constants included. Residuals are taken about the anchors, which should be
 * plausible values of the unknowns, so that no digit is lost to data with a large offset.
 * EXPR_NONE if the code would be too long. */
Expr eliminate_linear(ExprPool *pool, const Residual *residuals, size_t count, const Expr *unknowns,
                      const Expr *anchors, size_t width);
