/* read.h: data and initial values from a file of any supported form, recognised by its content.
 *
 * This folder turns files into named arrays, and knows nothing of models. */
#pragma once

#include "data/dataset.h"

/* From a file's bytes, which it does not keep. `dialect` is the user's choice, or DIALECT_UNKNOWN. Returns
 * NULL, with the reason, on a fault. */
const Dataset *data_read_bytes(Arena *arena, const char *name, const char *bytes, size_t length,
                               Dialect dialect, Diags *diags);

/* For the copy of a data file in a run or study of format 1, which must give the values and levels that it
 * was fitted with, even where data_read_bytes reads the file otherwise or refuses it. */
const Dataset *data_read_format_1(Arena *arena, const char *name, const char *bytes, size_t length,
                                  Dialect dialect, Diags *diags);
