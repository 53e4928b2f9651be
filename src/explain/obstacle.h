/* obstacle.h: the term that keeps a node from being conjugate, in the model's own names. */
#pragma once

#include "syntax/outline.h"

/* Whole lines: the child's statement, and the part of it that is not linear in the name, if there is one. */
void obstacle_write(const Outline *outline, const char *name, const AstStatement *child, GString *out);
