/* inputs.h: the options of every command that takes a MODEL, and the files that they name. */
#pragma once

#include "cli/cli.h"
#include "store/run.h"

extern const Option model_options[];  /* --data, --set, --where, --prior, --dialect, --prior-only, --seed */
extern const Option start_options[];  /* --inits, --monitor, --keep-columns */
extern const Option engine_options[]; /* --engine */
extern const Option plan_options[];   /* --without */

/* From --engine, --without, --threads and --seed; the seed is random by default. */
SamplerOptions inputs_sampler_options(Cli *cli);

/* Reads the MODEL operand and every file that the options name. False on a fault or wrong usage. */
bool inputs_load(Cli *cli, uint64_t seed, FitInputs *inputs);
/* The same, without the operand. */
bool inputs_load_options(Cli *cli, uint64_t seed, FitInputs *inputs);

/* Its raw bytes. */
const Source *inputs_file(Cli *cli, const char *path);
/* A model's text from a file, or a shipped model's by its name. */
const Source *inputs_model(Cli *cli, const char *word);
/* A --prior: statements, a file, or a shipped prior's name. */
const Source *inputs_prior(Cli *cli, const char *word);
/* Each use of an option, as text to parse. */
const Source *inputs_texts(Cli *cli, const char *option, size_t *count);

/* The distinct names in an option's lists, as a,b. It ends in NULL. */
const char *const *inputs_names(Cli *cli, const char *option);

/* From --monitor, or the default. */
bool inputs_monitors(Cli *cli, const Model *model, SlotList *monitors);

/* Sets *inits to an entry for each chain, or to NULL if no file was given. */
bool inputs_inits(Cli *cli, const Model *model, const FitInputs *inputs, uint32_t chains,
                  const Inits **inits);

/* run_open, with a warning if the run was cut short or did not converge. */
Run *inputs_run(Cli *cli, const char *path);
