/* chain_plots.h: whether the chains mixed: trace, ranks, density and autocorrelation. */
#pragma once

#include "report/page/fitted.h"

Figure *chain_plots_figure(const Fitted *fitted, size_t plotted);
