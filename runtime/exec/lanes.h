/* lanes.h: the routines that exist once for each vector width. All widths give the same bits. */
#pragma once

#include "runtime/exec/evaluate.h"
#include "runtime/ir/kernel.h"

/* `scratch` holds LANES * register_blocks + prologue_length doubles. */
typedef void LanesInterpret(const Program *program, const KernelCall *call, double *scratch);

/* Fills the program's random columns for one chunk, from a stream that only `key` decides. */
typedef void LanesRandom(const Program *program, uint64_t key, size_t blocks, double *columns);

LanesInterpret lanes_interpret_2, lanes_interpret_4, lanes_interpret_8;
LanesRandom lanes_random_2, lanes_random_4, lanes_random_8;
