/* conjugacy.h: proves full conditionals conjugate, plate by plate, or finds what keeps them from it. */
#pragma once

#include "plan/choose/factors.h"
#include "runtime/update/conjugate.h"

#define FAMILY_NONE FAMILY_COUNT

typedef enum {
    OBSTACLE_NONE,
    OBSTACLE_SWITCHED_OFF,
    OBSTACLE_NOT_PROBABILITY, /* a uniform prior that reaches outside 0 to 1 */
    OBSTACLE_PRIOR,
    /* The rest are in a child. */
    OBSTACLE_NO_RULE,
    OBSTACLE_TRUNCATION,
    OBSTACLE_NOT_AFFINE,
    OBSTACLE_LINK,
} Obstacle;

typedef struct {
    Family family;
    bool bounded;
    Obstacle obstacle;
    uint32_t factor; /* from OBSTACLE_PRIOR on: a node with the obstacle */
    unsigned params; /* a bit for each of its parameters that the unknown enters */
} Conjugacy;

/* One for each owner. No two owners may share a factor. */
void conjugacy_classify(FactorMarks *marks, Owners owners, Conjugacy *found);

/* Whether some rule of the family covers a plate's template. With `sums`, which start as 0, also sets them.
 */
bool conjugacy_match_child(const BoundPlate *bound, Family family, uint32_t width, Expr *sums);
