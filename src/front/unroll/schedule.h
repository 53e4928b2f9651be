/* schedule.h: does the tasks of unrolling, each after those that it turns out to need. */
#pragma once

#include "front/unroll/unroller.h"

/* Runs every loop, lays out every symbol and defines every instance. False if any fails. */
bool schedule_all(Unroller *u);
