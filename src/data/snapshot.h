/* snapshot.h: data as they were read, in the form in which a run keeps them.
 *
 * A snapshot never meets a reader again, so no later change to one can alter what a run was fitted to.
 * docs/run-folder.md gives the format. */
#pragma once

#include "data/dataset.h"

/* A data file, less the rows that --where dropped. */
typedef struct {
    const Dataset *dataset;
    const uint32_t *rows;    /* of a table: each row's place in the file, from 0 */
    uint32_t file_row_count; /* of a table */
    const char *condition;   /* that chose the rows, or NULL */
} Selection;

Selection selection_of_all(Arena *arena, const Dataset *dataset);

/* `kept` says for each array whether to store it. The result has the dataset's name. */
Source snapshot_write(Arena *arena, Selection selection, const bool *kept);

bool snapshot_recognise(const Source *file);

/* Its dataset is NULL, with the reason, if it is damaged. */
Selection snapshot_read(Arena *arena, const Source *file, Diags *diags);
