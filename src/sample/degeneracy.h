/* degeneracy.h: signs that there is no posterior to find, or that floating point cannot hold it. Chains can
 * mix perfectly over what is left, so no diagnostic of their draws would tell. */
#pragma once

#include "plan/plan.h"

typedef enum {
    DEGENERATE_NOT,
    DEGENERATE_RISING,     /* the density does not fall off as the slot grows */
    DEGENERATE_FALLING,    /* nor as it falls */
    DEGENERATE_SINGULAR,   /* the slot has a flat prior, and others can offset it exactly */
    DEGENERATE_OVERFLOW,   /* the node's value or scale is at the end of the range of numbers */
    DEGENERATE_UNRESOLVED, /* the node's scale is below the rounding of its value */
} DegeneracyKind;

typedef struct {
    DegeneracyKind kind;
    Slot slot;
} Degeneracy;

typedef struct Watch Watch;

/* Reserves slots in the plan, so it comes before any chain. */
const Watch *degeneracy_watch(Arena *arena, const Plan *plan);

/* Call it after each sweep. Now and then it looks at a node of each statement. */
void degeneracy_look(const Watch *watch, Chain *chain);

/* What that has seen, over all the chains. */
Degeneracy degeneracy_seen(const Watch *watch, Chain *const *chains, uint32_t count);

bool degeneracy_has_flat_priors(const Watch *watch);
/* Follows the density far out along each unknown with a flat prior. It spoils the chain, so give it a copy.
 */
Degeneracy degeneracy_probe(const Watch *watch, Chain *copy);

/* Whole lines; NULL for DEGENERATE_NOT. */
const char *degeneracy_text(Arena *arena, const Graph *graph, Degeneracy degeneracy);
