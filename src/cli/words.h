/* words.h: a command line's words as a job. */
#pragma once

#include <bcpc.h>

const bcpc_command *words_find_command(const char *name); /* NULL if there is none */

/* The first is the command, and they end in NULL. */
bcpc_job *words_new_job(char *const *words, bcpc_listener *listener, void *context);
