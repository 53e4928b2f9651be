/* schedule.h: does the tasks of unrolling, each after those that it turns out to need. */
#pragma once

#include "front/unroll/unroller.h"

typedef void ProgramCheck(const BoundProgram *program);

/* Binds the program, runs every loop, lays out every symbol and defines every instance; then calls `check`,
 * if that is not NULL. NULL if any of them finds a fault. */
Unroller *schedule_program(BoundProgram *program, ProgramCheck *check);
