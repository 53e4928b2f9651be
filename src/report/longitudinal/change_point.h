/* change_point.h: where a mean, as written, bends in time. */
#pragma once

#include "report/longitudinal/cohort.h"

/* Of ChangePoint. The place of one that bends twice, as a rounded corner does, is midway between. */
GArray *change_points_find(Arena *arena, const Graph *graph, const AstExpr *mean, const AstExpr *time);

/* Gives a series with its changes its gate, and gives each change its origin and label. */
void change_points_describe(const Cohort *cohort, TimeSeries *series, const char *time_label);

/* The smooth piece of `line` that holds at the time `then`, carried on over all times. */
const AstExpr *change_points_piece(const Cohort *cohort, const AstExpr *line, const AstExpr *then);
