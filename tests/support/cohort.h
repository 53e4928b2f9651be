/* cohort.h: a simulated cohort whose two scores bend at known ages, as CSV. */
#pragma once

#include "runtime/base/arena.h"

#include <stdbool.h>

/* Group b is 2 higher and changes 3 later, and the two groups are alike in size. */
enum { COHORT_SUBJECTS = 80, COHORT_VISITS = 8, COHORT_MEMORY_CHANGE = 76, COHORT_SPEED_CHANGE = 73 };

typedef struct {
    double time_scale, time_shift, memory_scale, memory_shift; /* a scale of 0 means 1 */
    bool reversed; /* the rows, and the groups' alphabetical order */
    bool straight;
} CohortForm;

/* Its columns are who, age, group, memory, speed, grade, case, entry, end and died. */
const char *cohort_csv(Arena *arena, CohortForm form);
