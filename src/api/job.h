/* job.h: a command, what it was given, and how it speaks to the client. */
#pragma once

#include "api/bcpc.h"
#include "output/table.h"
#include "store/output.h"

typedef struct {
    bcpc_command help;
    bool takes_more;                   /* than one operand. It needs one, unless help shows it in brackets */
    const bcpc_option *const *options; /* groups, then NULL; each group ends in an option with no name */
    bcpc_status (*run)(bcpc_job *job); /* NULL for the steps */
} Command;

typedef struct {
    const bcpc_option *option; /* an operand's has the name "" */
    const char *value;
} Argument;

struct bcpc_job {
    Arena *arena;
    const Command *command;
    GArray *arguments;           /* in the order given */
    GHashTable *attached;        /* a file's name -> its Source */
    Outputs *_Atomic outputs;    /* NULL until the work begins */
    const char *const *operands; /* likewise; it ends in NULL */
    size_t operand_count;
    TableFormat format;
    struct Steps *steps;
    const struct Fit *shown; /* while the listener hears of its progress */
    bool misused;
    atomic_bool stop, interrupted; /* the second tells bcpc_stop from the time limit */

    bcpc_listener *listener;
    void *context;
    FILE *out, *notes; /* what is written to them becomes BCPC_TEXT and BCPC_MESSAGE */
    Diags *diags;      /* written to `notes` when the call returns, if not before */
    GString *messages; /* since bcpc_messages */
    char *taken_messages;
    bcpc_event stage;
};

bcpc_job *job_new(const Command *command, bcpc_listener *listener, void *context);

/* Reports wrong usage, and sets `misused`. */
void job_misuse(bcpc_job *job, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Hands the client the diagnostics so far. */
void job_flush(bcpc_job *job);
/* Ends a call of the client's: flushes, forgets the errors, and returns what the client is to be told. */
bcpc_status job_return(bcpc_job *job, bcpc_status status);

void job_tell(bcpc_job *job, bcpc_event event);
void job_table(bcpc_job *job, const Table *table);

/* Whether the tables go to a program, which should find nothing else beside them. */
bool job_is_for_programs(const bcpc_job *job);
/* Where words about a result go: beside it for people, and else among the messages. */
FILE *job_prose(const bcpc_job *job);
/* Users' text, made safe to go there. */
const char *job_plain(const bcpc_job *job, const char *text);
/* Each line of such text, after `indent`. */
void job_say(bcpc_job *job, const char *indent, const char *text);
/* An empty line between the parts of a result, for people. */
void job_skip_line(bcpc_job *job);

/* As "compiling the model" and "Nothing was saved". Both must be literals. */
void job_set_stage(bcpc_job *job, const char *stage, const char *saved);
void job_set_saving(bcpc_job *job, bool is_saving);
/* Counts from now, and withdraws a stop that an earlier limit caused. With 0 there is no limit. */
void job_limit_time(bcpc_job *job, double seconds);
