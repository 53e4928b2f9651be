/* words.h: one move in words. */
#pragma once

#include "plan/choose/move.h"

const char *words_method(Arena *arena, const Move *move);                       /* "gamma draw" */
const char *words_reason(Arena *arena, const MoveList *list, const Move *move); /* whole sentences */
uint32_t words_side_by_side(const MoveList *list, const Move *move);
