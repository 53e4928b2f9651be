/* profile.h: the profile likelihood of one population parameter.
 *
 * At each value the random effects are integrated out exactly, and the other population parameters
 * are maximised over. Their priors serve only to find starting values.
 *
 * This folder is the one tool that maximises a likelihood, where the others sample a posterior. */
#pragma once

#include "front/model/model.h"
#include "output/table.h"

enum { PROFILE_MAX_POINTS = 10000 };

typedef struct {
    const char *over;   /* one unknown number: "tau", "change[1]" */
    const char *random; /* the random effects, as "a,b"; NULL to tell them from the model's form */
    double from, to, step;
    double level; /* of the interval: 0.95 */
    uint64_t seed;
    uint32_t threads;
} ProfileOptions;

typedef struct {
    double value, loglik;
} ProfilePoint;

/* An open end is the grid's own: the interval goes on beyond it. */
typedef struct {
    double lower, upper;
    bool open_below, open_above;
} ProfileInterval;

typedef struct {
    const char *name;
    const ProfilePoint *points; /* the grid; loglik is NaN where the likelihood is undefined */
    size_t count;
    const ProfilePoint *peaks; /* the global maximum, then the other local ones above the cutoff */
    size_t peak_count;
    double level, cutoff;             /* the interval is where loglik is at least the cutoff */
    const ProfileInterval *intervals; /* its pieces, in order */
    size_t interval_count;
    const char *maximised, *integrated; /* lists of names; the second may be empty */
} Profile;

/* It lives in the arena. NULL, with the reason, if the model cannot be integrated. */
Profile *profile_compute(Arena *arena, const Model *model, const ProfileOptions *options, Diags *diags);

Table *profile_table(Arena *arena, const Profile *profile);
/* The maximum and the interval, in a few lines. */
const char *profile_conclusion(Arena *arena, const Profile *profile);
