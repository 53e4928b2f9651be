/* explain.h: a list of moves in words, for a person who is learning how samplers work.
 *
 * This folder words a plan, and decides nothing. */
#pragma once

#include "front/model/model.h"
#include "plan/choose/move.h"

/* The sweep in order, with reasons and full conditionals; what is integrated out; what is drawn forward. */
const char *explain_plan(Arena *arena, const MoveList *list, const Model *model);

/* One line a move. */
void explain_list(const MoveList *list, FILE *out);
