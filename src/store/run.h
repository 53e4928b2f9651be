/* run.h: a run folder, opened: its inputs, its draws, and its model built again.
 *
 *     Run *run = run_open(path, diags);
 *     Model *model = run_compile(run, NULL, 0, diags);
 *     RunReader *reader = run_reader_new(run, model, wanted, diags);
 *     while (run_reader_next(reader, diags))
 *         use(reader->values);
 *     bool ok = run_reader_free(reader);
 *     model_free(model);
 *     run_free(run);
 *
 * This folder is all that writes files, and the format of a run: docs/run-folder.md. */
#pragma once

#include "sample/summarise.h"
#include "store/settings.h"

typedef struct {
    Arena *arena;
    const char *path;
    json_t *manifest; /* run.json */
    FitInputs inputs;
    FitOptions options;  /* with this machine's threads and the automatic engine */
    uint64_t iterations; /* made by each chain since warm-up */
    bool finished;       /* it reached its end, rather than being cut short */
    bool converged;
    const char *verdict; /* NULL if it was cut short before it had one */

    const char *const *names; /* of the monitored columns */
    Draws *monitored, *unknowns;

    json_t *columns;
    uint64_t sweeps;
    GBytes **chains;
} Run;

/* Checks every file. NULL, with the reason, if the folder is damaged, newer or no run at all. */
Run *run_open(const char *path, Diags *diags);
/* The same, to add to its draws. */
Run *run_open_locked(const Folder *folder, Diags *diags);
void run_free(Run *run);

/* The model as it was fitted, with any expressions added. It borrows the run. */
Model *run_compile(const Run *run, const Source *expressions, size_t count, Diags *diags);

/* `model`, but with its outcomes even if the fit ignored them. */
const Model *run_observed(Arena *arena, const Run *run, const Model *model);

/* Of each monitored column, in the arena. NULL on a fault. */
const Statistics *run_summarise(Arena *arena, const Run *run, Summarising how, Diags *diags);

/* Where a model from run_compile keeps the columns of run->monitored. */
bool run_monitors(const Run *run, const Model *model, SlotList *monitors, Diags *diags);

/* A fit that goes on from the run's checkpoint. It takes the run's draws. */
Fit *run_resume(Run *run, const Model *model, const FitOptions *options, Diags *diags);

/* Visits the stored draws of every unknown, chain after chain. */
typedef struct {
    /* By slot: the data, every live node, and the wanted slots with what they need. Writable. */
    double *values;
    uint32_t chain;
    uint64_t iteration; /* since warm-up, from 1 */
    uint64_t count;     /* of all the draws */

    Arena *arena;
    const Graph *graph;
    const Forward *forward;
    SlotList sampled;
    double *scratch;
    DrawsCursor cursor;
    uint64_t skipped; /* between two visits */
} RunReader;

RunReader *run_reader_new(const Run *run, const Model *model, SlotList wanted, Diags *diags);
/* Before the first draw: visit at most this many, evenly spaced. */
void run_reader_thin(RunReader *reader, uint64_t most);
bool run_reader_next(RunReader *reader, Diags *diags);
bool run_reader_free(RunReader *reader); /* false if a read failed */
