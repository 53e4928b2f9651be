/* row_groups.h: a column's rows, grouped by their ids or levels. The column is the first argument of `term`.
 */
#pragma once

#include "front/eval/frozen.h"
#include "front/eval/spelling.h"

typedef struct {
    double number; /* 0 for a column of words */
    const char *text;
    uint32_t row;
} GroupId;

typedef struct {
    uint32_t *level; /* of each row, from 0. A missing id is a fault, or with skips_missing LEVEL_NONE */
    const GroupId **first; /* of each level; NULL for a fitted one that these data lack */
    Levels levels;         /* with no labels until row_groups_label */
    const FrozenLevels *fitted;
} RowGroups;

bool row_groups_find(Evaluator *ev, Term *term, Value column, RowGroups *groups);

const char *row_groups_label_of(Evaluator *ev, const Term *column, const GroupId *id);
void row_groups_label(Evaluator *ev, const Term *term, RowGroups *groups);

/* Numbers the labelled levels as `fitted` does, with new ones after them. */
bool row_groups_keep_fitted(Evaluator *ev, const Term *term, uint32_t rows, RowGroups *groups);
