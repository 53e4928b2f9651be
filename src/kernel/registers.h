/* registers.h: gives the interpreter's results their places, reusing each as soon as it is free. */
#pragma once

#include "runtime/base/arena.h"
#include "runtime/ir/kernel.h"

/* Sets `registers` and `register_blocks`. */
void registers_assign(Arena *arena, Program *program);
