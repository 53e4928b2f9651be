/* inputs.h: the options of every command that takes a MODEL, and the files that they name. */
#pragma once

#include "api/options.h"
#include "store/run.h"

extern const bcpc_option
    model_options[]; /* --data, --set, --where, --prior, --dialect, --prior-only, --seed */
extern const bcpc_option start_options[];  /* --inits, --monitor, --keep-columns */
extern const bcpc_option engine_options[]; /* --engine */
extern const bcpc_option plan_options[];   /* --without */

/* From --engine, --without, --threads and --seed; the seed is random by default. */
SamplerOptions inputs_sampler_options(bcpc_job *job);

/* From --level and --threads. */
Summarising inputs_summarising(bcpc_job *job);

/* Reads the MODEL operand and every file that the options name. False on a fault or wrong usage. */
bool inputs_load(bcpc_job *job, uint64_t seed, FitInputs *inputs);
/* The same, without the operand. */
bool inputs_load_options(bcpc_job *job, uint64_t seed, FitInputs *inputs);

/* Loads and compiles; NULL on a fault. The job owns the model, and *inputs if that is not NULL. */
const Model *inputs_compile(bcpc_job *job, uint64_t seed, bool data_optional, const FitInputs **inputs);

/* Its raw bytes. */
const Source *inputs_file(bcpc_job *job, const char *path);
/* A model's text from a file, or a shipped model's by its name. */
const Source *inputs_model(bcpc_job *job, const char *word);
/* A --prior: statements, a file, or a shipped prior's name. */
const Source *inputs_prior(bcpc_job *job, const char *word);
/* Each use of an option, as text to parse. */
const Source *inputs_texts(bcpc_job *job, const char *option, size_t *count);

/* The distinct names in an option's lists, as a,b. It ends in NULL. */
const char *const *inputs_names(bcpc_job *job, const char *option);

/* Those that have a name. */
SlotList inputs_every_unknown(const Model *model);
/* With NULL names, the default. */
bool inputs_find_monitors(bcpc_job *job, const Model *model, const char *names, SlotList *monitors);
/* From --monitor. */
bool inputs_monitors(bcpc_job *job, const Model *model, SlotList *monitors);

/* Sets *inits to an entry for each chain, or to NULL if no file was given. */
bool inputs_inits(bcpc_job *job, const Model *model, const FitInputs *inputs, uint32_t chains,
                  const Inits **inits);

/* run_open, with a warning if the run was cut short or did not converge. The job owns it. */
Run *inputs_run(bcpc_job *job, const char *path);
/* Of every operand. NULL on a fault or wrong usage. */
Run *const *inputs_runs(bcpc_job *job);
