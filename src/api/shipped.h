/* shipped.h: the models, priors and example data that are compiled into the library. */
#pragma once

#include "diag/diag.h"

/* The top folder's first, each folder's in order of name. NULL past the last. */
const Source *shipped_at(size_t index);

/* Its path within models/, less ".bcp": "priors/scenario1". */
const char *shipped_name(Arena *arena, const Source *file);

/* The file of that name or, failing that, with that last part. If there is none, the error is the name
 * and then `complaint`. */
const Source *shipped_find(Arena *arena, const char *name, const char *complaint, Diags *diags);
