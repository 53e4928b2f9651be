/* spatial.h: BUGS's conditional autoregressions. They are no rows of the table of distributions, since each
 * becomes scalar normal nodes (unroll/sparse_nodes.h). */
#pragma once

#include "runtime/math/dist/dist.h"
#include "syntax/ast.h"

/* Of a name that has car.normal: the unknowns that it is the centred form of. */
#define SPATIAL_FREE_SUFFIX ".free"

/* The places of a term's arguments. */
enum { CAR_NUM, CAR_ADJ, CAR_WEIGHTS, CAR_TAU, CAR_MU, CAR_M, CAR_GAMMA, CAR_MOST_ARGUMENTS };

typedef struct {
    Dist dist;
    uint32_t count;
    const char *names[CAR_MOST_ARGUMENTS + 1]; /* as they are written */
    uint32_t places[CAR_MOST_ARGUMENTS];
} Autoregression;

const Autoregression *spatial_find(const char *name); /* NULL if it is none */

/* `x ~ car.normal(...)` becomes `x.free ~ car.normal(...)`, which has no constraint, and a formula for x. The
 * tree may be NULL. */
const AstModel *spatial_rewrite(Arena *arena, const AstModel *tree);
