/* generator.h: a model run forward, from its constants or from a fitted run's draws.
 *
 * A random node keeps the value that the data give it, unless it is an outcome or is redrawn. A simulation
 * depends only on the generator and its seed. Any number of threads may draw from one generator. */
#pragma once

#include "store/run.h"

/* All of it is borrowed. Lists of names end in NULL. */
typedef struct {
    ModelInputs model;
    const char *const *observed;
    bool prefers_columns;       /* of those, give only the files' own, if the rest follow from them */
    const Run *run;             /* if not NULL, one of its draws gives the unknowns that it sampled */
    const char *const *redrawn; /* but for these */
    uint32_t subjects;          /* if not 0, each data set is a new cohort of so many: see recruits.h */
    const char *subject_column; /* NULL if each row is a subject */
} GeneratorInputs;

typedef struct Generator Generator;

enum { GENERATOR_MAX_REPLICATIONS = 1000 * 1000 };

/* A study's seed for one replication, from 1: part 0 draws its data, and part m fits its mth model. */
uint64_t generator_seed(uint64_t study_seed, uint64_t replication, uint64_t part);

/* NULL, with the reason, on a fault. */
Generator *generator_new(const GeneratorInputs *inputs, Diags *diags);
void generator_free(Generator *generator);

typedef struct {
    const Model *model;
    const double *values; /* by slot */
    const char *const *observed;
    bool is_fitted; /* the generator is a run, so its files hold no true values */
    bool prefers_columns;
    bool keeps_gaps; /* an outcome that the table lacks stays missing */
} Simulation;

const Model *generator_model(const Generator *generator);

/* It lives in the arena. NULL, with the reason, if something that is observed cannot be drawn. */
const Simulation *generator_draw(const Generator *generator, Arena *arena, uint64_t seed, Diags *diags);
