/* explain.h: a plan in words, for a person who is learning how samplers work. */
#pragma once

#include "front/model/model.h"
#include "plan/plan.h"

/* The sweep in order, with reasons and full conditionals; what is integrated out; what is drawn forward. */
const char *plan_explain(Arena *arena, const Plan *plan, const Model *model);
