/* cases.h: a model's observations, cut into the cases that a comparison leaves out one at a time. */
#pragma once

#include "front/model/model.h"
#include "integrate/scope.h"
#include "tools/compare/content.h"

/* How others depend on a case's values. Its slots and nodes are those of the open graph of feedback.h. */
typedef struct {
    GArray *unknowns; /* of Slot: its own, its missing values that are read, and its readers' own */
    GArray *values;   /* of Slot: its observed values that are read */
    GArray *nodes;    /* of uint32_t, sorted: its outcomes, and the random nodes that read them */
    GArray *unread;   /* likewise: its outcomes that nothing reads */
} Link;

/* A case's own unknowns are those whose observed descendants are all in it. */
typedef struct {
    const char *name;
    GArray *outcomes; /* of uint32_t, sorted: nodes */
    GArray *unknowns; /* of Slot: its own, which are integrated out */
    Content content;
    Slot place;       /* of a single observation: the slot that says where it stands in the data */
    const Link *link; /* NULL if no other case depends on it */
    GArray *pinned;   /* of Slot, sorted: see pinning.h; NULL if there is none */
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

/* The owner of a node or slot is the number of a case, or one of these. */
#define OWNER_NONE UINT32_MAX
#define OWNER_MANY (UINT32_MAX - 1)

static inline uint32_t owners_joined(uint32_t a, uint32_t b)
{
    return a == OWNER_NONE || a == b ? b : b == OWNER_NONE ? a : OWNER_MANY;
}
