/* options.h: reads a job's options. */
#pragma once

#include "api/job.h"

/* Ends the giving of options, and checks the operands. False on wrong usage. */
bool options_close(bcpc_job *job);

/* The command line that would do the same, ending in NULL. */
char *const *job_words(const bcpc_job *job);

bool option_has(const bcpc_job *job, const char *name);
const char *option_text(const bcpc_job *job, const char *name);         /* NULL if absent */
const char *const *option_texts(const bcpc_job *job, const char *name); /* every use, then NULL */
const char *option_joined(const bcpc_job *job, const char *name);       /* with commas; NULL if absent */

/* Each returns `fallback` if the option is absent, or wrong, which it reports with job_misuse. */
uint64_t option_count(bcpc_job *job, const char *name, uint64_t least, uint64_t most, uint64_t fallback);
double option_positive(bcpc_job *job, const char *name, double most, double fallback);
double option_seconds(bcpc_job *job, const char *name, double fallback);
unsigned option_choice(bcpc_job *job, const char *name, const char *const *choices, unsigned fallback);
unsigned option_choices(bcpc_job *job, const char *name, const char *const *choices); /* a bit for each */

extern const bcpc_option format_options[];
extern const bcpc_option overwrite_options[]; /* for a command that writes plain files */

extern const bcpc_option level_options[];
double option_level(bcpc_job *job);

extern const bcpc_option thread_options[];
uint32_t option_threads(bcpc_job *job);
