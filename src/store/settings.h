/* settings.h: what a fit was given, and its form in a run folder's manifest. */
#pragma once

#include "sample/fit.h"
#include "store/draws_file.h"
#include "store/folder.h"

#define BCPC_VERSION "0.1.0"

/* What users and manifests call each value. Each list ends in NULL. */
extern const char *const engine_names[];  /* by EngineChoice */
extern const char *const dialect_names[]; /* by Dialect */
extern const char *const without_names[]; /* by bit of Without */

typedef struct {
    ModelInputs model;
    const Source *inits; /* raw bytes, like the data */
    size_t init_count;
} FitInputs;

/* What a run may hold of them: only the rows and columns that the model used. It borrows the model. */
FitInputs settings_as_used(const FitInputs *inputs, const Model *model);

/* Copies the inputs into the folder. Returns the manifest's "inputs", or NULL. */
json_t *settings_store_inputs(Folder *folder, const FitInputs *inputs, Diags *diags);
/* Leaves the seed for the caller to set. */
bool settings_load_inputs(Arena *arena, const char *path, json_t *stored, FitInputs *inputs, Diags *diags);

/* The manifest's "seed" and "options". */
void settings_store_options(json_t *manifest, const FitOptions *options);
bool settings_load_options(json_t *manifest, FitOptions *options);

/* A JSON string from bytes that need not be UTF-8, such as a path. */
json_t *settings_text(const char *bytes);
