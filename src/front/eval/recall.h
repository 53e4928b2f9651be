/* recall.h: what a model worked out from its data, kept so that it means the same on other data.
 *
 * Compile the model with a new Recall, call recall_close, and compile the same sources with the other data.
 * The second time, each summary over the rows (mean, sd, sum...) has the value that it had the first time, as
 * has a count that scales, an origin such as x[1], and any named number that was computed from the rows. Each
 * level keeps its number, by its spelling, with new levels after them. What sizes a loop follows the new
 * data. */
#pragma once

#include "front/eval/evaluator.h"

typedef struct Recall Recall;

typedef enum { RECALL_ROWS_ADDED, RECALL_ROWS_REPLACED, RECALL_OTHER_MODEL } RecallUse;

Recall *recall_new(Arena *arena);

void recall_close(Recall *recall, RecallUse use);
/* Lets the other data number a factor afresh, as they may if nothing that was fitted goes by its levels. */
void recall_release_levels(Recall *recall, const char *const *labels, uint32_t count);
bool recall_is_closed(const Recall *recall); /* false for NULL */

/* For a model that is fitted to data simulated from this one: the same words have the same value, unless they
 * read one of the `outcomes`. Any number of threads may use it. */
Recall *recall_for_other_model(const Recall *recall, GHashTable *outcomes);

/* The rest is for the compiler, and does nothing if it has no Recall. */

/* The first time, notes the data set. The second, gives a factor's codes the meaning that they had and, to
 * the main table, adds the fitted columns that it lacks, as missing. */
const Dataset *recall_dataset(Recall *recall, const Dataset *dataset, bool is_main_table);

/* The arrays that stood beside the fitted table, and that the new files lack; or NULL. */
const Dataset *recall_other_files(Recall *recall, const Catalog *catalog);

/* Once a term is settled, sets is_statistic on it or on its divisor, if that is to be held. */
void recall_mark(Evaluator *ev, Term *term);

/* The first value of a reduction or a statistic; else NO_SCALAR. */
Scalar recall_summary(Evaluator *ev, Term *term);
void recall_note_summary(Evaluator *ev, Term *term, Scalar value);

/* Of a call of factor, per or count. */
typedef struct {
    const char *const *labels;
    const double *values; /* that per gave */
    uint32_t count;
    double last_number; /* by which the last level was sorted */
} RecalledLevels;

const RecalledLevels *recall_levels(Evaluator *ev, const Term *term); /* NULL the first time */
/* It copies the values, and borrows the labels. */
void recall_note_levels(Evaluator *ev, const Term *term, RecalledLevels levels);
