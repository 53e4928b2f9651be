/* manual.h: help, the man page and bash completion, written from the library's tables of commands and
 * options. */
#pragma once

#include <bcpc.h>

void manual_print_overview(FILE *out);
void manual_print_help(const bcpc_command *command);
void manual_print_page(void);
void manual_print_completion(void);
