/* frozen.h: the summaries that a model took of its fitted data, frozen so that it means the same on other
 * data.
 *
 * Compile the model with frozen_new's result, call frozen_freeze, and compile the same sources with the other
 * data. The second time, each summary over the rows (mean, sd, sum...) has the value that it had the first
 * time, as has a count that scales, an origin such as x[1], and any named number that was computed from the
 * rows. Each level keeps its number, by its spelling, with new levels after them. What sizes a loop follows
 * the new data. */
#pragma once

#include "front/eval/evaluator.h"

typedef struct FrozenSummaries FrozenSummaries;

typedef enum { FROZEN_ROWS_ADDED, FROZEN_ROWS_REPLACED, FROZEN_OTHER_MODEL } FrozenUse;

FrozenSummaries *frozen_new(Arena *arena);

/* Of one that is frozen, for a compilation on another thread. */
FrozenSummaries *frozen_copy(const FrozenSummaries *frozen, Arena *arena);

void frozen_freeze(FrozenSummaries *frozen, FrozenUse use);
/* Lets the other data number a factor afresh, as they may if nothing that was fitted goes by its levels. */
void frozen_release_levels(FrozenSummaries *frozen, const char *const *labels, uint32_t count);
bool frozen_applies(const FrozenSummaries *frozen);     /* after frozen_freeze; false for NULL */
bool frozen_extends_fit(const FrozenSummaries *frozen); /* the same, but not for another model */

/* For a model that is fitted to data simulated from this one: the same words have the same value, unless they
 * read one of the `outcomes`. Any number of threads may use it. */
FrozenSummaries *frozen_for_other_model(const FrozenSummaries *frozen, GHashTable *outcomes);

/* The rest is for the compiler, and does nothing if it has no FrozenSummaries. */

/* The first time, notes the data set. The second, gives a factor's codes the meaning that they had and, to
 * the main table, adds the fitted columns that it lacks, as missing. */
const Dataset *frozen_dataset(FrozenSummaries *frozen, const Dataset *dataset, bool is_main_table);

/* The arrays that stood beside the fitted table, and that the new files lack; or NULL. */
const Dataset *frozen_other_files(FrozenSummaries *frozen, const Catalog *catalog);

/* Once a term is settled, sets is_statistic on it or on its divisor, if that is to be held. */
void frozen_mark(Evaluator *ev, Term *term);

/* The first value of a reduction or a statistic; else NO_SCALAR. */
Scalar frozen_summary(Evaluator *ev, Term *term);
void frozen_note_summary(Evaluator *ev, Term *term, Scalar value);

/* Of a call that groups or summarises the rows. */
typedef struct {
    const char *const *labels;
    const double *values; /* that it gave: `width` columns of `count` */
    uint32_t count, width;
    double last_number; /* by which the last level was sorted */
} FrozenLevels;

const FrozenLevels *frozen_levels(Evaluator *ev, const Term *term); /* NULL the first time */
/* It copies the values, and borrows the labels. */
void frozen_note_levels(Evaluator *ev, const Term *term, FrozenLevels levels);

/* As a compilation begins. One that records forgets what an earlier, failed one left. It may be NULL. */
void frozen_begin(FrozenSummaries *frozen);
