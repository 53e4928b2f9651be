/* run_source.h: the part of a simulation that a fitted run's stored draws give.
 *
 * An unknown takes its stored value if it is one of the run's, and has the distribution that it had there.
 * So whatever follows from a value that is set or drawn afresh is drawn afresh too. */
#pragma once

#include "store/run.h"
#include "tools/predict/counterparts.h"

typedef struct RunSource RunSource;

/* Compiles the run's model, and gives `inputs` what it worked out from its data. NULL, with the reason. */
RunSource *run_source_new(Arena *arena, const Run *run, ModelInputs *inputs, Diags *diags);

/* To bind another model to, perhaps on another thread. */
RunSource *run_source_copy(Arena *arena, const RunSource *source);

/* For the model that those inputs gave. False, with the reason, if the run's draws cannot serve it. */
bool run_source_bind(RunSource *source, const Model *model, Diags *diags);

bool run_source_gives(const RunSource *source, Slot slot);

/* `needed` says, by node, what the simulation must draw or take. */
bool run_source_check(const RunSource *source, const bool *needed, Diags *diags);

/* Puts in one of the draws, chosen at random. Any number of threads may do so. */
bool run_source_load(const RunSource *source, Rng *rng, double *values, Diags *diags);
