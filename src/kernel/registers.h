/* registers.h: gives the interpreter's results their places, reusing each as soon as it is free. */
#pragma once

#include "base/arena.h"
#include "runtime/interp/kernel.h"

/* Sets `registers` and `register_blocks`. */
void registers_assign(Arena *arena, Program *program);
