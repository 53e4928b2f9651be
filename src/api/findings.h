/* findings.h: a run's findings, for the commands that print them. */
#pragma once

#include "api/inputs.h"
#include "report/findings/findings.h"

extern const bcpc_option cohort_options[]; /* --time, --subject, --outcome, --change */
CohortOptions findings_cohort_options(const bcpc_job *job);

void findings_print(bcpc_job *job, const char *const *paragraphs);

/* Of the run that a fit has just saved. A fault only leaves them out. */
void findings_print_saved(bcpc_job *job, const char *path);
