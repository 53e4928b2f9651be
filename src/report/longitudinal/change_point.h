/* change_point.h: where a mean, as written, bends in time. */
#pragma once

#include "report/longitudinal/cohort.h"

/* Of ChangePoint. The place of one that bends twice, as a rounded corner does, is midway between. */
GArray *change_points_find(Arena *arena, const Graph *graph, const AstExpr *mean, const AstExpr *time);
