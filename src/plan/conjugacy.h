/* conjugacy.h: proves full conditionals conjugate, term by term, and builds their steps. */
#pragma once

#include "plan/summing.h"
#include "runtime/update/conjugate.h"

#define FAMILY_NONE FAMILY_COUNT

typedef struct {
    Family family;
    bool bounded;
    const char *reason; /* what makes it conjugate, or what breaks that */
    uint32_t breaker;   /* 1 + the statement of the child that breaks it, or 0 */
} Conjugacy;

/* One for each owner. No two owners may share a factor. */
void conjugacy_classify(Planner *planner, Owners owners, Conjugacy *found);

void conjugacy_add_step(Planner *planner, Owners owners, Conjugacy conjugacy);

/* The sums of gaussian.h, value included, for factors that are normal and affine in the targets. */
void conjugacy_gaussian_sums(const BoundTerm *bound, uint32_t width, Expr *sums);
