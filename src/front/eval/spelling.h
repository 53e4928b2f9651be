/* spelling.h: texts that may be one word typed in two ways, as "Male" and "male." are. */
#pragma once

#include "front/eval/evaluator.h"

/* Without case, width, the way that accents are encoded, or a last full stop. The caller frees it. */
char *spelling_plain_form(const char *text);

#define LEVEL_NONE UINT32_MAX

/* Gives each of a call's own levels its number, from 0, among the fitted ones, or LEVEL_NONE. */
bool spelling_match_levels(Evaluator *ev, const Term *call, Levels own, Levels fitted, uint32_t *numbers);
