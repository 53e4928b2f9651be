/* bcpc.h: the library's whole interface. This folder is what every client calls, and the only code that
 * reads options. docs/library.md has an example.
 *
 * A job is a set of named options, and what is done with them. Either it runs one of the commands whole, or
 * it takes a model through separate steps: compile, start, adapt, monitor and update.
 *
 * One thread at a time may use a job, and different jobs may work at once. The library copies all that it is
 * given. It prints nothing and handles no signal, and it ends the process only as GLib does, when memory or
 * threads run out. It replaces GSL's error handler and Jansson's allocator, and needs the "C" numeric locale.
 */
#ifndef BCPC_H
#define BCPC_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

const char *bcpc_version(void);

/* The first four are the program's exit statuses. */
typedef enum {
    BCPC_OK,
    BCPC_FAULT,  /* in the model, the data or a file */
    BCPC_MISUSE, /* a wrong option, or a call out of turn */
    BCPC_NOT_CONVERGED,
    BCPC_STOPPED,
} bcpc_status;

/* Tables. Rows and columns count from 0. */

typedef struct bcpc_table bcpc_table;

size_t bcpc_table_rows(const bcpc_table *table);
size_t bcpc_table_columns(const bcpc_table *table);
const char *bcpc_table_heading(const bcpc_table *table, size_t column);
/* NULL if the cell is a number. */
const char *bcpc_table_text(const bcpc_table *table, size_t row, size_t column);
/* Unrounded. NaN if the cell is missing, or is text. */
double bcpc_table_number(const bcpc_table *table, size_t row, size_t column);

typedef enum { BCPC_ALIGNED, BCPC_CSV, BCPC_JSON, BCPC_MARKDOWN } bcpc_format;
void bcpc_table_write(const bcpc_table *table, bcpc_format format, FILE *out);

/* Events: all that a job has to say. */

typedef struct {
    bool converged;
    double largest_rhat, smallest_ess; /* NaN if nothing has one */
    const char *text;                  /* whole lines, for people */
} bcpc_verdict;

typedef enum {
    BCPC_TEXT,     /* `text` is the next piece of a command's result */
    BCPC_TABLE,    /* `table` is, and `format` is what the option "format" asked for */
    BCPC_VERDICT,  /* `verdict` is that of a fit that a command has saved */
    BCPC_MESSAGE,  /* `text` is the next piece of the errors, warnings and notes */
    BCPC_PROGRESS, /* `share` of the work is done, and `text` says more */

    /* These two are for a client that will end the process rather than wait for a stop. No folder is harmed
     * by that. */
    BCPC_STAGE, /* `text` is the work in hand and `saved` what would be left of it. Both last for ever, or
                   are NULL. While `is_saving`, a stop would save more, so give it a few seconds anew */
    BCPC_TIME_LIMIT, /* the option "max-time" allows `seconds` from now; 0 lifts the limit */
} bcpc_event_kind;

typedef struct {
    bcpc_event_kind kind;
    const char *text, *saved;
    const bcpc_table *table;
    bcpc_format format;
    const bcpc_verdict *verdict;
    double share, seconds;
    bool is_saving;
} bcpc_event;

/* The event lasts only for the call, which may read its table and stop the job, but not otherwise use the
 * job; on a fit's progress it may also call bcpc_recorded and bcpc_draws. Calls never overlap. Only a study's
 * progress may come on another thread than the caller's. */
typedef void bcpc_listener(void *context, const bcpc_event *event);

/* Jobs. */

typedef struct bcpc_job bcpc_job;

#define BCPC_IN_STEPS NULL

/* `command` is "fit", "summary" or another, or BCPC_IN_STEPS. `listener` may be NULL. The result is never
 * NULL: after an unknown command, or a refusal by one of the next three, whatever would do work is a misuse.
 */
bcpc_job *bcpc_new(const char *command, bcpc_listener *listener, void *context);

/* Adds an option, as on the command line but without the dashes. A switch has a NULL value, and an operand,
 * such as the model, has a NULL name. */
bcpc_status bcpc_set(bcpc_job *job, const char *name, const char *value);

/* From now on, where an option or operand names the model, data, prior or inits file `name`, these bytes are
 * read instead. Files that the job writes are then readable by their owner alone. */
bcpc_status bcpc_attach(bcpc_job *job, const char *name, const void *bytes, size_t length);

typedef struct {
    const char *name;
    size_t rank; /* 0 for a single value */
    const size_t *dims;
    /* Give one of these. The first index runs fastest, and NaN or NULL is a missing value. */
    const double *numbers;
    const char *const *texts; /* ids, levels or dates, read as the cells of a data file are */
} bcpc_array;

/* The same for data or inits. With `is_table` the arrays are columns, whose first dimensions must agree. */
bcpc_status bcpc_attach_arrays(bcpc_job *job, const char *name, const bcpc_array *arrays, size_t count,
                               bool is_table);

/* Runs the job's command, once. */
bcpc_status bcpc_run(bcpc_job *job);

/* The errors, warnings and notes since this was last called. They last until it is called again. */
const char *bcpc_messages(bcpc_job *job);

void bcpc_free(bcpc_job *job);

/* Any thread or a signal handler may call these three. */

/* The step in hand, or else the next, soon returns BCPC_STOPPED. So do the commands that sample: fit, resume,
 * sensitivity and study. They save what they have. */
void bcpc_stop(bcpc_job *job);
/* Stops it as being out of time. A fit keeps to "max-time" unaided, between its rounds, but a study needs
 * this. */
void bcpc_time_out(bcpc_job *job);
/* Removes the files that are half written, for a process that is about to end. */
void bcpc_abandon(const bcpc_job *job);

/* Steps. The operand is the model. The options are those of "fit" that concern the model, the sampler and
 * convergence: data, set, where, prior, dialect, prior-only, seed, inits, chains, warmup, ess, max-time,
 * engine, without and threads. Two are theirs alone: "data-seed" replaces the seed in the data block, and the
 * switch "unobserved" accepts a model in which nothing is observed. A step that is stopped keeps what it has
 * drawn, and may be called again. */

/* The arrays that the model's text names, ending in NULL. It needs no data, and they last as long as the job.
 */
bcpc_status bcpc_names(bcpc_job *job, const char *const **names);
/* Reads the files, and builds the graph and its sampler. */
bcpc_status bcpc_compile(bcpc_job *job);
/* Finds each chain's starting values. */
bcpc_status bcpc_start(bcpc_job *job);
/* Tunes the sampler for this many more sweeps, at which the warm-up then ends, whatever "warmup" says. It is
 * a misuse once an iteration has been made. */
bcpc_status bcpc_adapt(bcpc_job *job, uint64_t sweeps);
/* From now on records every `thin`-th iteration of these nodes, as "a,b[1]", and drops the earlier draws. ""
 * is none, and NULL is those that "fit" would choose, which are what is recorded at first. */
bcpc_status bcpc_monitor(bcpc_job *job, const char *names, uint64_t thin);
/* Makes this many iterations a chain, after whatever is left of the warm-up. */
bcpc_status bcpc_update(bcpc_job *job, uint64_t iterations);
/* The same, until the recorded draws have converged, or "max-time" has passed. A very long run is thinned. */
bcpc_status bcpc_converge(bcpc_job *job);

/* What these give lasts until the next step or summary. */

typedef struct {
    uint64_t warmup, iterations; /* made by each chain so far */
    size_t chains, rows, columns;
    uint64_t first, thin;     /* row r is of iteration first + r * thin, counting from 1 after the warm-up */
    const char *const *names; /* of the columns */
    const uint32_t *places;   /* likewise: see bcpc_outline */
} bcpc_recording;

/* All zero before the model is compiled. */
bcpc_recording bcpc_recorded(const bcpc_job *job);
/* Fills out[0 .. rows * columns) with the draws of one chain, counted from 0, row after row. */
bcpc_status bcpc_draws(bcpc_job *job, size_t chain, double *out);
/* Of the recorded draws. Both are set if it returns BCPC_OK or BCPC_NOT_CONVERGED. Either may be NULL. */
bcpc_status bcpc_summarise(bcpc_job *job, const bcpc_table **summary, bcpc_verdict *verdict);

/* The elements of all the variables are numbered in turn, from 0. Those numbers are their places. */
typedef struct {
    size_t variable_count, computed_count, unknown_count;
    const bcpc_array *variables; /* with no values */
    const bcpc_array *computed;  /* the numbers that the data block made */
    const uint32_t *unknowns;    /* the places that have a distribution and no data */
    const bcpc_table *moves;     /* a row for each element of each move of a sweep: move, method, node */
} bcpc_outline;

/* Of a compiled model. It lasts as long as the job. */
bcpc_status bcpc_describe(bcpc_job *job, bcpc_outline *outline);
/* Fills out[0 .. unknown_count) with where one started chain is now. */
bcpc_status bcpc_state(bcpc_job *job, size_t chain, double *out);

/* Between these two, bcpc_update scores the outcomes at each recorded iteration, as JAGS's module "dic" does.
 * `outcomes` has the columns node, deviance, pD, popt and WAIC, and `iterations` has each one's total pD.
 * With one chain, pD and popt are NaN. */
bcpc_status bcpc_begin_scores(bcpc_job *job);
bcpc_status bcpc_end_scores(bcpc_job *job, const bcpc_table **outcomes, const bcpc_table **iterations);

/* Help. Each gives NULL past the last. */

typedef struct {
    const char *name, *operands, *about, *example;
} bcpc_command;

typedef struct {
    const char *name;
    const char *value; /* what help calls its value; NULL for a switch */
    const char *help;
    bool repeats;
} bcpc_option;

const bcpc_command *bcpc_command_at(size_t index);
const bcpc_option *bcpc_option_at(const bcpc_command *command, size_t index);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
