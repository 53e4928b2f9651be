/* extension.h: a run's model built again over its own rows and some new ones.
 *
 * Whatever was fitted means the same in it, which is checked, so the run's draws carry over. */
#pragma once

#include "store/run.h"
#include "tools/predict/questions.h"

/* Read the fields. */
typedef struct {
    Arena *arena;
    const Run *run;
    Model *fitted, *model;
    NewRows rows;
    Question *questions; /* one for each of the model's expressions */
    size_t question_count;
    SlotList held;      /* in `model`, the columns of run->unknowns */
    const bool *is_new; /* by slot of `model`: an element that `fitted` lacks */
} Extension;

/* Borrows the run and the file. NULL, with the reason, on a fault. */
Extension *extension_new(const Run *run, const Dataset *file, const Source *expressions, size_t count,
                         Diags *diags);
void extension_free(Extension *extension);

/* The new row, from 0, to which a slot belongs; else ROW_NONE. */
uint32_t extension_row(const Extension *extension, Slot slot);

/* Whether the fit observed some element of this variable of `model`. */
bool extension_is_outcome(const Extension *extension, const Variable *variable);

/* Puts a stored draw in the held slots, and brings the live stored nodes up to date. */
void extension_load(const Extension *extension, const double *draw, double *values, double *scratch);
