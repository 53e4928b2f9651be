/* conjugacy_rules.h: the table of conjugate pairs, and what each adds to its family's sums (Gelman and
 * others, Bayesian Data Analysis, chapters 2 and 3).
 *
 * The normal family's rows share one function, conjugacy_normal_sums. */
#pragma once

#include "kernel/density.h"
#include "runtime/update/conjugate.h"

/* A factor as a rule sees it. The unknown's parameter holds its coefficient in place of its value. */
typedef struct {
    ExprPool *pool;
    const Expr *x, *p;
    uint32_t n;
    /* n, and the first element's index, as expressions. A lesson applies a rule with n = 1 to whole vectors.
     */
    Expr length, position;
} RuleInput;

static inline RuleInput conjugacy_rule_input(ExprPool *pool, const Shape *shape, const Expr *roots)
{
    return (RuleInput){pool, roots, roots + shape->value_count, shape->size, NUM(shape->size), NUM(1)};
}

typedef void RuleSums(const RuleInput *in, Expr *sums);

typedef struct {
    DistId dist;
    Family family;
    RuleSums *sums;
} PriorRule;

typedef enum {
    LINK_AFFINE,     /* a + b x */
    LINK_SCALE,      /* b x for a gamma or Wishart, b / x for an inverse gamma */
    LINK_IDENTITY,   /* x */
    LINK_COMPLEMENT, /* 1 - x */
} LinkKind;

typedef struct {
    Family family; /* the inverse gamma uses the gamma's rules */
    DistId dist;
    uint32_t param;
    LinkKind link;
    RuleSums *sums;
} ChildRule;

extern const PriorRule conjugacy_priors[];
extern const ChildRule conjugacy_children[];
extern const size_t conjugacy_prior_count, conjugacy_child_count;

/* Adds to the sums of gaussian.h: g -= weight residual slopes, and H += weight slopes slopes'. */
void conjugacy_normal_sums(ExprPool *pool, GaussianRow row, const Expr *slopes, size_t width, Expr *sums);

/* Whether it is level between its two parameters, which then only bound the conditional. */
static inline bool conjugacy_is_uniform(const Dist *dist)
{
    return dist->uniform && dist->param_count == 2;
}

const char *conjugacy_family_name(Family family);
