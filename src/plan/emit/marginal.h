/* marginal.h: the algebra of integrating a group's linear unknowns out, one group a lane.
 *
 * The group's log density is quadratic in d, its unknowns less their anchors, and in the population
 * block. Its integral is its peak less half the log determinant of its precision A. The peak is found
 * first and the density then taken there, residual by residual. That costs more than the closed
 * form, but cancels nothing however small a variance becomes, and an error in the peak counts only
 * at second order. The population block's sums are taken the same way. */
#pragma once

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
} Marginal;

/* The roles must be assigned in the order of `inputs`. */
Marginal marginal_write(const PlanEmitter *emitter, Frame *frame, Factors factors,
                        const MarginalInputs *inputs);

Expr marginal_log(ExprPool *pool, Expr log_density, Expr determinant);
