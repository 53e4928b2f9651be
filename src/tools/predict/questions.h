/* questions.h: expressions about new rows, rewritten for a model in which those follow the fitted ones.
 *
 * y[2] is the second new row, and a bare y is all the new rows. A column that an outcome was made from, as
 * bili is by y <- log(bili), stands for its prediction. */
#pragma once

#include "tools/predict/new_rows.h"

typedef struct {
    const char *name; /* as the user is to see it */
    bool is_by_row;
} Question;

/* Gives a source for each, and fills `questions`. NULL, with the reason, on a fault. */
const Source *questions_rewrite(Arena *arena, const Model *fitted, const NewRows *rows, const Source *asked,
                                size_t count, Question *questions, Diags *diags);
