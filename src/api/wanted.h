/* wanted.h: the nodes and expressions of a run that --monitor and --expr ask for. */
#pragma once

#include "api/inputs.h"

extern const bcpc_option wanted_options[];

typedef struct {
    const Model *model; /* the job owns it */
    SlotList slots;     /* with neither option, those that were monitored */
    const char *const *names;
    bool needs_stored; /* some of them: see derived.h */
} Wanted;

bool wanted_is_given(const bcpc_job *job);
bool wanted_find(bcpc_job *job, const Run *run, Wanted *wanted);

/* Appends the elements of the model's first `count` expressions. */
SlotList wanted_add_expressions(const Model *model, SlotList slots, size_t count);
