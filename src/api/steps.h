/* steps.h: a model that the client takes from compiling to its draws, one step at a time, with no folder. */
#pragma once

#include "api/sampling.h"
#include "sample/penalty.h"

extern const Command steps_command;

typedef enum { PHASE_NEW, PHASE_COMPILED, PHASE_STARTED } Phase;

typedef struct Steps {
    Phase phase;
    Fitting fitting;
    Arena *summary;

    SlotList unknowns;      /* once described: those that have names */
    const Forward *forward; /* likewise: it draws those of them that the sampler does not */
    Penalty *penalty;       /* while the outcomes are scored */
} Steps;

/* Each reports a misuse of `function` if it is false. A slip in one call does not spoil the job. */
bool steps_require(bcpc_job *job, bool condition, const char *function, const char *need);
bool steps_are_between(bcpc_job *job, Phase first, Phase last, const char *function);

/* For the next table, in place of the last. */
Arena *steps_new_summary(Steps *steps);
