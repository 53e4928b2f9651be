/* layers.h: the statements of a model and of its options, sorted into the data block and the model.
 *
 * Where two layers define one element, the later wins. */
#pragma once

#include "front/bind/catalog.h"
#include "front/bind/clauses.h"

typedef enum {
    LAYER_TEXT, /* the model's own */
    LAYER_SET,
    LAYER_PRIOR,
    LAYER_REDONE, /* data that follow from an outcome which is drawn: see forget.h */
    LAYER_DEVIANCE,
    LAYER_EXPRESSION, /* a formula to report, which no statement can name */
} LayerKind;

typedef struct {
    LayerKind kind;
    AstBlock block;
    bool is_named; /* an expression that later ones can read */
} Layer;

typedef struct Layers {
    GArray *data, *model; /* of Layer */
    const AstModel *tree; /* all of them as one */
    const Clauses *clauses;
    size_t set_count;
    size_t fitted_sets, fitted_priors; /* so many of the first of each are a run's own */
    GHashTable *mentioned;             /* the names in the model and its priors */
    GHashTable *replaced;              /* the model's names that a prior defines afresh, whole */
} Layers;

/* `options` are the parsed --set, and then --prior, options. */
Layers layers_arrange(Arena *arena, const AstModel *tree, const AstModel *const *options, size_t set_count,
                      size_t count, const Catalog *catalog);

static inline bool layers_is_prior(const Layers *layers, const Clause *clause)
{
    return clause->source > layers->set_count;
}

static inline bool layers_is_set(const Layers *layers, const Clause *clause)
{
    return clause->source > 0 && !layers_is_prior(layers, clause);
}

/* It is of an option that this command was given, rather than one that came with a run. */
static inline bool layers_is_fresh(const Layers *layers, const Clause *clause)
{
    return clause->source > (layers_is_prior(layers, clause) ? layers->set_count + layers->fitted_priors
                                                             : layers->fitted_sets);
}

/* The seeds, and the clauses in force that they read. */
GHashTable *layers_upstream(const Layers *layers, const GPtrArray *seeds);
/* Adds to the names, and returns, all that is defined from them. */
GHashTable *layers_downstream(const Layers *layers, GHashTable *names);
/* The names that such options define, and all that is defined from them. */
GHashTable *layers_under_fresh_options(const Layers *layers);

/* A layer of the one statement `name <- value`. */
Layer layer_of_formula(Arena *arena, LayerKind kind, const char *name, const AstExpr *value);
