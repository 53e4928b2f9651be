/* model.h: from a model's text, its data and the options to a graph. This folder runs the front end's passes
 * in order, and answers what later stages ask of the result. */
#pragma once

#include "data/snapshot.h"
#include "diag/diag.h"
#include "graph/graph.h"
#include "runtime/base/stop.h"
#include "syntax/ast.h"

#define ROW_NONE UINT32_MAX

/* Where a run of format 1 gave its inputs a meaning that they no longer have. Its draws need that one. */
typedef struct {
    bool data;    /* see data_read_format_1 */
    bool options; /* a prior replaced only what it named, 2020-01-01 was a subtraction, and phyper was as in
                     JAGS */
    bool prior_only; /* formulas read the real outcomes */
} Format1;

/* All of it is borrowed, and must outlive the model. Zero is the default of every field. */
typedef struct {
    const Source *model;
    const Source *data; /* each file's name and raw bytes, in any encoding */
    size_t data_count;
    const Dataset *const *datasets; /* data that are already read; they follow the files */
    size_t dataset_count;
    const Source *sets; /* "NAME = EXPR" */
    size_t set_count;
    const Source *where; /* NULL to keep every row */
    const Source *priors;
    size_t prior_count;
    /* Each becomes a deterministic variable, named by its text or as in "NAME = EXPR"; see Model.expressions.
     */
    const Source *expressions;
    size_t expression_count;
    /* Names, ending in NULL, that are wanted though the model may not read them: the columns that a run is to
     * keep or, with `redrawn`, what a study's fits have. */
    const char *const *kept_columns;
    Dialect dialect;
    uint64_t seed;   /* for `~` in the data block */
    bool prior_only; /* outcomes become unknowns; a model with nothing observed is accepted */
    bool unobserved; /* such a model is accepted anyway */
    /* If not NULL, prior_only takes only these names, ending in NULL, for outcomes, and forgets their data.
     */
    const char *const *redrawn;
    bool without_patterns; /* builds every node the long way, which gives the same graph: see pattern.h */
    /* With no data at all, a model that needs some is checked as far as its text allows, and has no graph. */
    bool data_optional;
    size_t fitted_sets,
        fitted_priors; /* so many of the first of each came with a run, and are not checked again */
    struct FrozenSummaries *frozen; /* see frozen.h; NULL unless the model is to meet other data */
    Format1 as_format_1;
    StopFlag stop; /* once it is set, compiling gives up with no error */
} ModelInputs;

typedef struct {
    const Slot *slots;
    size_t count;
} SlotList;

typedef struct Model {
    Arena *arena;         /* holds all of the model; callers may allocate from it */
    const AstModel *tree; /* after --set and --prior have replaced whole statements */
    const Graph *graph;   /* NULL only with data_optional */
    Dialect dialect;      /* as given or implied; may still be unknown */

    const Dataset *const *datasets; /* less the rows that --where dropped */
    const Selection *selections;    /* the same, with where their rows came from */
    size_t dataset_count;
    /* The first table among them, or NULL. Its row r is row kept_rows[r] of the file, counting from 0. */
    const Dataset *table;
    const uint32_t *kept_rows;

    const struct Catalog *catalog; /* the arrays as the model sees them: of files, --set and the data block */
    const struct Layers *layers;
    const struct FrozenSummaries *frozen;
    const struct Forgetting *forgetting;        /* with prior_only */
    const Variable *const *expressions;         /* one for each of ModelInputs.expressions */
    const AstStatement *const *statement_trees; /* one for each of the graph's statements */
    const char *const *absent_names;            /* with data_optional, names that need data; ends in NULL */
    const struct ModelDetails *details;         /* private to this folder */
} Model;

/* NULL, with the reasons in `diags`, on a fault. Warnings may be added either way. */
Model *model_compile(const ModelInputs *inputs, Diags *diags);
/* The same for inputs that have been fitted, which it does not search for slips. `diags` may be NULL. */
Model *model_rebuild(const ModelInputs *inputs, Diags *diags);
/* Likewise, but `diags` hear of it only if it fails. */
Model *model_rebuild_quietly(const ModelInputs *inputs, Diags *diags);
void model_free(Model *model);

static inline Model *model_adopt(Arena *arena, Model *model)
{
    return arena_adopt(arena, model, (GDestroyNotify)model_free);
}

/* The slots that "a,b[1],c[1:2,3]" names, each once, in the order given. Undefined elements of a whole
 * array are left out. The list lives in the model's arena. */
bool model_find_monitors(const Model *model, const Source *text, SlotList *monitors, Diags *diags);

/* The named unknowns and formulas that are not one a row or one a subject. */
SlotList model_default_monitors(const Model *model);

/* Reads a file's raw bytes into values[0..slot_count): NaN where it gives no start. Checks names and
 * shapes, but not supports. Only SLOT_UNKNOWN slots are set. */
bool model_read_inits(const Model *model, const Source *file, double *values, Diags *diags);

/* The row of Model.table that holds, or would hold, a random node's value; else ROW_NONE. */
uint32_t model_node_row(const Model *model, uint32_t node);

/* An array as the model sees it, from a file, --set or the data block; NULL if there is none. */
const struct Given *model_data(const Model *model, const char *name);

/* The name by which the model knows one of its files' arrays, which may differ from that one's by case. */
const char *model_column_name(const Model *model, const DataArray *column);

/* One of the model's data sets, with only the rows and arrays that it used or was told to keep. */
Source model_snapshot(const Model *model, size_t dataset);
