/* nuisance.h: the parameters that a profile maximises over, their limits and their starting values. */
#pragma once

#include "tools/profile/maximise.h"
#include "tools/profile/profile.h"

typedef struct Nuisance Nuisance;

/* Sets the profile's names, in `lasting`. NULL, with the reason, if the model cannot be profiled. */
Nuisance *nuisance_new(Arena *arena, Arena *lasting, const Model *model, const ProfileOptions *options,
                       Profile *profile, Diags *diags);

bool nuisance_profiles_count(const Nuisance *nuisance); /* the profiled parameter is discrete */

/* The log likelihood with the profiled parameter at this value; it holds until the next call. */
Problem nuisance_problem(Nuisance *nuisance, double value);

/* Points from which to climb, one after another. The first is from the posterior, as are several more. */
const double *nuisance_starts(const Nuisance *nuisance, size_t *count);
