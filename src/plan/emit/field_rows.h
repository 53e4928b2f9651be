/* field_rows.h: the rows that a plate gives a Gaussian field, one factor a lane. */
#pragma once

#include "plan/emit/summing.h"

typedef struct {
    PlanEmitter *emitter;
    Arena *arena;
    Field *field;
    FieldTie *ties;
    uint32_t *places; /* by slot: its row in the pattern */
    GArray *rows, *steady;
    GPtrArray *weighing, *holding, *missing, *learning; /* of Kernel */
    double *sums;                                       /* all 0, for adding up steady rows */

    /* The plate in hand. */
    const Plate *plate;
    const BoundPlate *bound;
    Frame *frame;
    GArray *holes, *leaves, *zeros; /* the field's unknowns in it */
    Depends *on_field;
} FieldWriter;

/* c + s'x, with only the slopes that are not 0. */
typedef struct {
    Expr offset;
    GArray *holes, *slopes;
} Affine;

/* Of an expression of the plate in hand. */
Affine field_affine(const FieldWriter *w, Expr e);
/* Row by row. */
const uint32_t *field_unknowns(const FieldWriter *w, Arena *arena, Affine form);

/* Adds the kernels and rows of the plate in hand, which is of random nodes. */
void field_add_rows(const FieldWriter *w);
