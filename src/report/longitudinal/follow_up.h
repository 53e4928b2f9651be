/* follow_up.h: each subject's follow-up, on the scale on which one change point is reported. */
#pragma once

#include "report/longitudinal/cohort.h"

typedef struct {
    const Visit *row;   /* one of theirs in the series; NULL if they have none, or cannot change */
    double first, last; /* over all outcomes, from the change's origin */
} FollowUp;

/* By subject. */
const FollowUp *follow_up_find(const Cohort *cohort, const TimeSeries *series);

/* A series' kth change in time, from 0. Unless `on_axis`, it is measured from any origin. */
const AstExpr *follow_up_change(Arena *arena, const TimeSeries *series, guint k, bool on_axis);
