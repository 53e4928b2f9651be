/* twins.h: a model compiled again, so as to show where it reads its own outcomes.
 *
 * In a graph an observed value is a constant, and what is computed from it is folded away. So the text is
 * rewritten: wherever the likelihood reads an outcome y, it reads a new unknown y', its twin. Each copy of y
 * in the data block gets a twin too, which is a formula. Summaries such as mean(y), and priors, stay as they
 * are.
 *
 * Where an outcome z is computed from a column that the likelihood reads out of step, that column has a twin,
 * and the formula z'' tells which of its elements lie behind each element of z. */
#pragma once

#include "front/model/model.h"

typedef struct {
    const char *name;   /* an outcome or column that is read; NULL if there is none */
    const Graph *graph; /* NULL if there is none, or if the rewritten model does not compile */
    GPtrArray *columns; /* of const DataArray: those that have twins and are not outcomes */
} Twins;

/* `inputs` are the model's. The result lives in the arena. */
Twins twins_compile(Arena *arena, const ModelInputs *inputs, const Model *model);

typedef enum { TWIN_OF_VALUE = 1, TWIN_OF_DEFINITION } TwinKind;

const Variable *twins_find(const Graph *graph, const char *name, TwinKind kind); /* NULL if it has none */
