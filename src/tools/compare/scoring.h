/* scoring.h: each case's log likelihood over a sample, and the criteria that follow from it. */
#pragma once

#include "integrate/integral.h"
#include "stats/psis.h"
#include "tools/compare/compare.h"
#include "tools/compare/feedback.h"
#include "tools/compare/posterior.h"

/* One run, ready to be scored. */
typedef struct {
    Arena *arena; /* freed when the run has been scored */
    const Run *run;
    const Model *model;
    const Sample *posterior;
    uint32_t threads;
    Workspace **workspaces; /* one a thread */
    Feedback *feedback;
    Workspace **open_workspaces; /* likewise, for its graph, if some case has a link */
} Scorer;

Integration scorer_integration(const Scorer *scorer, const Sample *sample, uint32_t worker);

/* The log density of the case given the others, in each state. Its own unknowns, those that it pins and any
 * in `near` are integrated out. */
Integral scorer_conditional(Arena *arena, const Scorer *scorer, Integration integration, uint32_t worker,
                            const Case *one, const GArray *near);

/* Finds what keeps each case from being left out by itself: see feedback.h and pinning.h. Returns why the
 * cases cannot be scored, or NULL. */
const char *scorer_prepare(Scorer *scorer, GArray *cases, bool single);

/* The sample itself if the cases' integrals are cheap; otherwise fewer of its draws. */
const Sample *scorer_affordable(const Scorer *scorer, const GArray *cases, const Sample *sample);

typedef struct {
    CaseScore *scores;    /* to be filled in, or NULL */
    bool leave_out;       /* the scores include the leave-out estimates */
    double *kept;         /* if not NULL, gets the log likelihoods of each case in turn, in all the states */
    const char *obstacle; /* if not NULL, why all is to be withheld */
} ScoreRequest;

typedef struct {
    double *totals;      /* over the cases: for each draw, and then at the means */
    const char *failure; /* why some case has no log likelihood, and so all is withheld; or NULL */
} Scored;

Scored scorer_score(const Scorer *scorer, const GArray *cases, const Sample *sample, ScoreRequest wanted);

/* Sets a score's leave-out estimates from the integral that they were made of; withholds them if unreliable.
 */
void score_set_estimate(CaseScore *score, LeaveOut estimate, const Integral *integral, EstimateKind kind);

static inline Series sample_series(const Sample *sample, const double *values)
{
    return (Series){values, sample->count, sample->chains};
}
