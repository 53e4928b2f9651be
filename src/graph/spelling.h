/* spelling.h: texts of a column that may be one word typed in two ways, as "Male" and "male." are.
 *
 * They may as well be two, as the genotypes "Aa" and "AA" are, so each check is a fault that names both. */
#pragma once

#include "graph/unroller.h"

/* For a call of factor, per or count whose first argument has text. */
bool spelling_check_levels(Unroller *u, const Term *call);

/* For a comparison of such a column with a quoted string. */
bool spelling_check_comparison(Unroller *u, const Term *comparison);

#define LEVEL_NONE UINT32_MAX

/* Gives each of a call's own levels its number, from 0, among the fitted ones, or LEVEL_NONE. */
bool spelling_match_levels(Unroller *u, const Term *call, Levels own, Levels fitted, uint32_t *numbers);
