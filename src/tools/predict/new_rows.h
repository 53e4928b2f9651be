/* new_rows.h: a fitted model's data, with the rows of another file after its own.
 *
 * The rows are those of the model's table, after --where. Data that are no table have for their rows the
 * arrays as long as those that the file names; a number that counts them for a loop grows with them. */
#pragma once

#include "front/model/model.h"

typedef struct {
    const Dataset *const *datasets; /* all the data; the first is the table of all rows */
    size_t dataset_count;
    uint32_t fitted_count, added_count;
    GArray *given;      /* DataArray: the file's own columns that the model reads, under the model's names */
    const char *absent; /* those that it reads and the file lacks, which are NA; NULL if there are none */
} NewRows;

/* The result lives in the arena, and borrows the model and the file. */
bool new_rows_join(Arena *arena, const Model *fitted, const Dataset *file, NewRows *rows, Diags *diags);
