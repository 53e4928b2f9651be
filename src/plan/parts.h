/* parts.h: the linear parts as collapse.c builds them, for the views that views.c takes of them. */
#pragma once

#include "plan/collapse.h"
#include "plan/marginal.h"
#include "runtime/update/target.h"

typedef struct {
    Owners groups;
    Frame *frame;
    Marginal marginal;
    /* The sums over rows that are not data alone, where each is cached, and its column there. */
    Expr *sums, *cached;
    Slot *caches;
    Slot *shadows; /* where a proposal's sums wait; 0 until needed */
    uint32_t sum_count;
} Kind;

/* What is wanted of a part's factors: their log likelihood given the population block; the sums
 * that draw the block; or both, which integrate it out. */
typedef enum { WANT_VALUE = 1, WANT_BLOCK = 2, WANT_BOTH = 3 } Wanted;

typedef struct {
    LinearPart *runtime;
    Kind *kinds;
    Factors alone; /* those that hold population unknowns and no group's */
    Sums alone_sums[WANT_BOTH + 1], from_caches[WANT_BOTH + 1]; /* each made when first needed */
    bool left_stale; /* some move integrates the population block out */
} Part;

struct Collapse {
    Planner *planner;
    Part *parts;
    uint32_t part_count;
    bool has_locals;
    uint32_t *part_of; /* by node: 2 * (1 + its part) + whether it is a group's factor; else 0 */
};

static inline bool is_outside_groups(const void *collapse, uint32_t node)
{
    return ((const Collapse *)collapse)->part_of[node] % 2 == 0;
}

static inline bool is_outside_parts(const void *collapse, uint32_t node)
{
    return ((const Collapse *)collapse)->part_of[node] == 0;
}

/* `moving` has an entry for each kind, or is NULL to read every sum from its cache. */
Sums part_sums(Planner *planner, Part *part, Wanted wanted, Depends *const *moving, GArray *copies);
