/* cases.h: a model's observations, cut into the cases that a comparison leaves out one at a time. */
#pragma once

#include "analysis/content.h"
#include "analysis/scope.h"
#include "graph/model.h"

/* A case's own unknowns are those whose observed descendants are all in it. */
typedef struct {
    const char *name;
    GArray *outcomes; /* of uint32_t, sorted: nodes */
    GArray *unknowns; /* of Slot: its own, which are integrated out */
    Content content;
    Slot place; /* of a single observation: the slot that says where it stands in the data */
} Case;

/* Both are lists of Case, or NULL with the reason. An observation is one node, or the two ends of an
 * interval.
 */
GArray *cases_by_observation(Arena *arena, const Model *model, Diags *diags);
GArray *cases_by_subject(Arena *arena, const Model *model, const char *column, Diags *diags);

/* By node: the number of the case whose outcome or own unknown it is; else NODE_NONE. */
const uint32_t *cases_of_nodes(Arena *arena, const Graph *graph, const GArray *cases);

static inline const Case *case_at(const GArray *cases, size_t k)
{
    return (const Case *)(const void *)cases->data + k;
}

static inline Scope case_scope(const Case *one)
{
    return (Scope){one->unknowns, one->outcomes, NULL};
}
