/* conjugacy_rules.h: the table of conjugate pairs, and what each adds to its family's sums.
 *
 * The normal family has rows too, but no functions: its sums come from the residuals' derivatives. */
#pragma once

#include "kernel/algebra.h"
#include "runtime/update/conjugate.h"

/* A factor as a rule sees it. The unknown's parameter holds its coefficient in place of its value. */
typedef struct {
    ExprPool *pool;
    const Expr *x, *p;
    uint32_t n;
} RuleInput;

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

const char *conjugacy_family_name(Family family);
