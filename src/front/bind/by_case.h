/* by_case.h: a table's column stands for a name that differs from it only in case, where nothing else can. */
#pragma once

#include "front/bind/program.h"

/* For a name that neither the model nor the data have. NULL if no one column matches. */
Given *by_case_take(BoundProgram *program, const AstExpr *name);

/* Gives outcomes their columns, once all is bound. An array that another outcome depends on could be
 * latent, so it is left to review.h. */
void by_case_take_outcomes(BoundProgram *program);
