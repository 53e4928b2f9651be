/* prediction_plots.h: predictions over time, a panel for each subject and outcome; or with no time, by row.
 */
#pragma once

#include "report/plot/figure.h"
#include "tools/predict/predict.h"

Figure *prediction_plots_figure(Arena *arena, const Prediction *prediction);
