/* prior_plots.h: what the data changed: each monitor's prior beside its posterior. */
#pragma once

#include "report/page/fitted.h"

/* Of a run that ignored its outcomes, the priors alone. */
Figure *prior_plots_figure(const Fitted *fitted);
