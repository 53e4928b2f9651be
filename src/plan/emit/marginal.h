/* marginal.h: a group's linear unknowns integrated out as quadratic.h describes, one group a lane. */
#pragma once

#include "algebra/quadratic.h"
#include "plan/emit/summing.h"

typedef struct {
    uint32_t width, population; /* the unknowns of a group, and of the population block */
    const Expr *anchors;        /* the group's, then the block's */
    const Expr *block;          /* the block's current values */
    const Expr *locals;         /* by role, after the linear unknowns */
    uint32_t local_count;
} MarginalInputs;

typedef struct {
    /* Given the population block, the group's likelihood is exp(log_density) / sqrt(determinant). */
    Expr log_density, determinant;
    Expr *totals; /* as in gaussian.h, for the population block */
    Expr *draw;   /* of the group's unknowns */
    Quadratic integral;
} Marginal;

/* The roles must be assigned in the order of `inputs`. */
Marginal marginal_write(const PlanEmitter *emitter, Frame *frame, Factors factors,
                        const MarginalInputs *inputs);
