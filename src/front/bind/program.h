/* program.h: a model with its names resolved. This folder makes one from the text, the options and the names
 * in the data: layers.h arranges the statements, and bind.h turns them into symbols, loops and relations. */
#pragma once

#include "front/bind/forget.h"
#include "front/bind/term.h"
#include "runtime/base/stop.h"

/* What every pass over one block is told. */
typedef struct {
    Arena *arena; /* for the results */
    Diags *diags;
    Catalog *catalog;
    struct FrozenSummaries *frozen;
    const AstModel *tree;   /* for its functions and declarations */
    const Layers *arranged; /* NULL for --where */
    const Layer *layers;
    size_t layer_count;
    const Forgetting *forgetting; /* NULL if the outcomes are observed */
    StopFlag stop;
    Dialect dialect;
    uint64_t seed;
    bool is_data; /* the data block, --set or --where */
    bool prior_only, simulates, unobserved;
    bool without_patterns;
    bool is_format_1; /* see Format1.options */
    bool data_absent; /* so a want of data is no fault */
} FrontInputs;

/* Past this many faults, a statement's other instances are given up untried. */
enum { FAULTS_COUNTED = 100 };

typedef struct {
    FrontInputs in;
    Arena *arena; /* its own, which the later passes share */
    GPtrArray *symbols, *relations, *loops, *terms;
    GHashTable *names;
    GPtrArray *unknown_names; /* read, but neither defined nor given */
    size_t expanded_terms;    /* within calls of the user's functions */
    bool failed;
} BoundProgram;

BoundProgram *program_new(const FrontInputs *inputs);
void program_free(BoundProgram *program);

/* Notes the name that is nearest to a missing one, if any is near. */
void program_note_nearest(const BoundProgram *program, Diag *diag, const char *name);

static inline LayerKind relation_origin(const BoundProgram *program, const Relation *relation)
{
    return program->in.layers[relation->layer].kind;
}
