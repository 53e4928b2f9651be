/* cases.h: a model's observations, cut into the cases that a comparison leaves out one at a time. */
#pragma once

#include "analysis/scope.h"
#include "graph/model.h"

typedef struct {
    const char *name;
    GArray *outcomes; /* of uint32_t: nodes */
    GArray *unknowns; /* of Slot: its own, which are integrated out */
    uint64_t content; /* a checksum of what was observed, whatever its order and its nodes' names */
    uint32_t size;    /* how many numbers that is */
    uint32_t row;     /* of a single observation: its first subscript */
} Case;

/* Both are lists of Case, or NULL with the reason.
 *
 * An observation is one node. It has no unknowns, unless it only constrains others, as dinterval does. */
GArray *cases_by_observation(Arena *arena, const Model *model, Diags *diags);
/* A subject's unknowns are those whose observed descendants are all that subject's. */
GArray *cases_by_subject(Arena *arena, const Model *model, const char *column, Diags *diags);

static inline const Case *case_at(const GArray *cases, size_t k)
{
    return (const Case *)(const void *)cases->data + k;
}

static inline Scope case_scope(const Case *one)
{
    return (Scope){one->unknowns, one->outcomes, NODE_NONE};
}
