/* conjugate.h: exact draws from full conditionals whose parameters are sums over the factors. */
#pragma once

#include "runtime/update/sums.h"

/* After each, the sums that it needs, to which the prior adds like any other factor. */
typedef enum {
    FAMILY_NORMAL,        /* as in gaussian.h */
    FAMILY_GAMMA,         /* shape, rate */
    FAMILY_INVERSE_GAMMA, /* shape, scale */
    FAMILY_BETA,          /* a, b */
    FAMILY_DIRICHLET,     /* the weights */
    FAMILY_WISHART,       /* degrees of freedom, then R's lower triangle row by row */
    FAMILY_INVERSE_WISHART,
    FAMILY_COUNT
} Family;

typedef struct {
    Family family;
    uint32_t size;  /* the length of a vector, or the side of a matrix */
    uint32_t width; /* the slots of each owner */
    bool bounded;   /* two more sums follow: a scalar's lower and upper bound */
    bool relaxed;   /* see relax.h; only for the gamma and Wishart families, with no bounds */
    const Slot *slots;
    Sums sums;
    NodeList stored;
    Slot work; /* conjugate_work_length(width) slots */
} Conjugate;

uint32_t conjugate_sum_count(Family family, uint32_t size);

static inline size_t conjugate_work_length(uint32_t width)
{
    return 2 * (size_t)width + 1;
}

Updater conjugate_update;

/* Nodes that no other reads, such as censored values: each is drawn from its own distribution. */
Updater conjugate_draw_unread; /* of a NodeList */
