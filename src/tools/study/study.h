/* study.h: a simulation study: data sets drawn from a generator, each fitted by some models.
 *
 * A replication depends on the design and its own number alone: never on the threads, the clock, or
 * which other replications are run. That is what lets a study be resumed, extended and cut into shards.
 *
 * This folder simulates data sets, fits them, and keeps the results in a study folder. */
#pragma once

#include "tools/study/generator.h"
#include "tools/study/replication.h"

typedef struct {
    const char *label;
    ModelInputs inputs;    /* with no data */
    const Source *monitor; /* NULL for the default monitors */
} StudyModel;

/* All of it is borrowed. */
typedef struct {
    GeneratorInputs generator;
    const StudyModel *models;
    size_t model_count;
    FitOptions fit;          /* its seed and threads are those of the whole study */
    uint64_t max_iterations; /* a chain: a fit that has not converged makes no check beyond it */
} StudyDesign;

/* All that decides the results, under the names of the options that give it. */
json_t *study_identity(const StudyDesign *design);

typedef struct Study Study;

/* NULL, with the reason, if the generator is at fault, or if some model cannot take its data. */
Study *study_new(const StudyDesign *design, Diags *diags);
void study_free(Study *study);

/* Called as each replication ends, from one thread at a time. Returning false ends the study. */
typedef bool StudyListener(void *context, const Replication *replication);

/* False if the listener ended it. */
bool study_run(Study *study, const uint64_t *numbers, size_t count, StudyListener *listener, void *context);
