/* manual.h: the man page and bash completion, written from the tables of commands and options. */
#pragma once

#include "cli/cli.h"

#define MANUAL_PURPOSE "compiles Bayesian models in the BUGS language to fast samplers"
#define MANUAL_OPERANDS "MODEL is a file, or the name of a shipped model. RUN is a folder that fit wrote."
#define MANUAL_STATUSES "0 done; 1 a fault in the model, the data or a file; 2 wrong usage; 3 not converged."

void manual_print_page(const Command *const *commands, size_t count);
void manual_print_completion(Arena *arena, const Command *const *commands, size_t count);
