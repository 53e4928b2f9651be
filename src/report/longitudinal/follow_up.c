#include "report/longitudinal/follow_up.h"

#include <math.h>

const FollowUp *follow_up_find(const Cohort *cohort, const TimeSeries *series)
{
    FollowUp *all = ARENA_NEW(cohort->arena, FollowUp, cohort->ids->len);
    for (guint k = 0; k < cohort->ids->len; k++)
        all[k] = (FollowUp){NULL, INFINITY, -INFINITY};
    for (guint s = 0; s < cohort->series->len; s++) {
        const GArray *visits = ((const TimeSeries *)cohort->series->pdata[s])->visits;
        for (const Visit *visit = (const Visit *)visits->data;
             visit < (const Visit *)visits->data + visits->len; visit++) {
            all[visit->subject].first = fmin(all[visit->subject].first, visit->time);
            all[visit->subject].last = fmax(all[visit->subject].last, visit->time);
        }
    }
    const AstExpr *origin = series->changes->len > 0 ? series_change(series, 0)->origin : NULL;
    const double *origins = origin ? series_values(cohort->arena, cohort->graph, series, origin) : NULL;
    const double *gates =
        series->gate ? series_values(cohort->arena, cohort->graph, series, series->gate) : NULL;
    for (guint v = 0; v < series->rows->len; v++) {
        const Visit *row = series_row(series, v);
        if (row->subject == SUBJECT_NONE || all[row->subject].row || (gates && gates[v] == 0))
            continue;
        double zero = origins ? origins[v] : 0;
        all[row->subject] = (FollowUp){row, all[row->subject].first - zero, all[row->subject].last - zero};
    }
    return all;
}

const AstExpr *follow_up_change(Arena *arena, const TimeSeries *series, guint k, bool on_axis)
{
    guint count = series->changes->len;
    const AstExpr **places = ARENA_NEW(arena, const AstExpr *, count);
    for (guint c = 0; c < count; c++)
        places[c] = series_change(series, c)->place;
    const AstExpr *place = count == 1 ? places[0]
                                      : REWRITE_APPLY(arena, AST_CALL, "ranked",
                                                      rewrite_apply(arena, AST_CALL, "c", places, count),
                                                      rewrite_number(arena, k + 1));
    const AstExpr *origin = series_change(series, 0)->origin;
    return origin && !on_axis ? rewrite_one(arena, place, origin, rewrite_number(arena, 0)) : place;
}
