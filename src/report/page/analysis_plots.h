/* analysis_plots.h: the figures of a profile, a comparison of priors and a simulation study. */
#pragma once

#include "report/plot/figure.h"
#include "tools/profile/profile.h"
#include "tools/sensitivity/sensitivity.h"
#include "tools/study/study_table.h"

Figure *analysis_plots_profile(Arena *arena, const Profile *profile);

/* A panel a parameter, with an interval for each fit. */
Figure *analysis_plots_sensitivity(Arena *arena, const Sensitivity *sensitivity);

/* Bias and coverage of each parameter that has a truth, with their Monte Carlo intervals. */
Figure *analysis_plots_study(Arena *arena, const StudyResults *results);
