/* shipped.h: the models, priors and example data that come with the program. */
#pragma once

#include "diag/diag.h"

typedef struct {
    const char *name; /* its path within the models' folder, less ".bcp": "priors/scenario1" */
    const char *path;
} Shipped;

/* Of Shipped: the top folder's first, each folder's in order of name. Empty if they cannot be found. */
const GArray *shipped_list(Arena *arena);

/* The file of that name or, failing that, with that last part. If there is none, the error is the name
 * and then `complaint`. */
const Source *shipped_load(Arena *arena, const char *name, const char *complaint, Diags *diags);
