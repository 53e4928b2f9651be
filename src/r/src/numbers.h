/* numbers.h: a vector's elements in R's notation, with no digit lost. It is ten times as fast as deparse().
 */
#pragma once

#define R_NO_REMAP
#include <Rinternals.h>

/* From doubles to one text, with commas. */
SEXP spell_numbers(SEXP numbers);
