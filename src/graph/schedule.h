/* schedule.h: does the tasks of unrolling, each after those that it turns out to need.
 *
 * A task that meets something not done yet asks for it, and gives up. It is tried again when all that it
 * asked for is done. The waiting tasks are on a stack of our own, so a chain of any length is safe. */
#pragma once

#include "graph/unroller.h"

/* Runs every loop, lays out every symbol and defines every instance. False if any fails. */
bool schedule_all(Unroller *u);

/* Whether it is done. If not, the caller must give up: it has been asked for, or has failed, or is a cycle.
 */
bool schedule_needs_loop(Unroller *u, const Loop *loop);
bool schedule_needs_symbol(Unroller *u, Symbol *symbol);
bool schedule_needs_instance(Unroller *u, uint32_t instance);
