/* evaluate.h: what each operation means. This folder runs code, a number at a time and in vector lanes. */
#pragma once

#include "runtime/ir/code.h"

/* For the operations from OP_ADD to OP_FLOOR. Unused arguments are ignored. */
double op_apply(Op op, double a, double b, double c);

/* Likewise, or for an OP_CALL. `operands` has at least three. */
double instr_evaluate(const Instr *instr, const double *operands);

/* Fills results[0..length). Hole h is values[row[h]]. */
void code_run(const Instr *code, size_t length, const Slot *row, const double *values, double *results);
