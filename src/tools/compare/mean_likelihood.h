/* mean_likelihood.h: the posterior mean of the likelihood, whose ratios are Aitkin's posterior Bayes factors.
 */
#pragma once

#include "tools/compare/scoring.h"

/* Its log, given the cases' total log likelihood at each draw; NaN if too few draws carry the estimate. */
double mean_likelihood(const Scorer *scorer, const GArray *cases, const Sample *sample, const double *totals);
