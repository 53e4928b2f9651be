/* program.h: runs the built program as a user would, in a folder of its own. */
#pragma once

#include "runtime/base/arena.h"

#include <stdbool.h>

/* Every text that these functions return lives as long as the desk. */
typedef struct {
    Arena *arena;
    const char *root;
    const char *folder;     /* where the program runs */
    const char *program;    /* build/bcpc, unless a test changes it */
    size_t file_size_limit; /* if not 0, writes past it fail as on a full disk */
} Desk;

/* It starts with model.bcp, a small model of grouped data, and its data.csv. */
Desk *desk_new(void);
void desk_free(Desk *desk);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Desk, desk_free)

#define DESK_FIT "fit model.bcp --data data.csv --seed 1 "

const char *desk_path(Desk *desk, const char *name);
void desk_write(Desk *desk, const char *name, const char *text);
const char *desk_read(Desk *desk, const char *name); /* NULL if there is no such file */
const char *desk_list(Desk *desk, const char *name); /* a folder's names in order, with spaces between */
void desk_copy(Desk *desk, const char *from, const char *name);
void desk_replace(Desk *desk, const char *name, const char *old, const char *with);

typedef struct {
    int status; /* 128 + the signal, if one ended it */
    const char *out, *err;
} Outcome;

/* `words` are split as a shell would. */
GPid desk_start(Desk *desk, const char *words);
Outcome desk_wait(Desk *desk, GPid process);

/* Runs it, and asserts the exit status. */
Outcome desk_run(Desk *desk, int status, const char *words);

/* Runs it out of time, with the least --max-time of 0.1, 0.4, 1.6... s by which this machine has written a
 * line of `file`. */
Outcome desk_run_out_of_time(Desk *desk, const char *words, const char *file);

void expect_contains(const char *text, const char *part);

/* In CSV, the number in a column (from 0) after the row's first field, `name`. NaN for NA. */
double csv_number(const char *csv, const char *name, size_t column);
size_t count_lines(const char *text);
