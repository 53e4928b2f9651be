/* output.h: the one way in which a command writes a file.
 *
 * The file appears whole or not at all. It replaces another only if the user asked, and never one that
 * the command read. It is no more readable than what the command read. */
#pragma once

#include "diag/diag.h"
#include "runtime/base/stop.h"
#include "store/audience.h"

#define OUTPUT_SUFFIX ".partial"

typedef struct Partial Partial;

/* What one command has read and may write. Read the fields; change them only through the functions. */
typedef struct {
    Arena *arena;
    bool overwrite;
    const char *overwrite_help; /* what --overwrite does in this command */
    bool is_private;            /* some input is no file, so nothing says who else may read it */
    unsigned umask;
    GPtrArray *inputs, *begun; /* paths */
    Partial *_Atomic partials;
} Outputs;

/* It lives in the arena. Call it before any thread starts. */
Outputs *outputs_new(Arena *arena, bool overwrite, const char *overwrite_help);

/* For every file that the command reads, before it writes any. */
void outputs_note_input(Outputs *outputs, const char *path);

Audience outputs_audience(const Outputs *outputs, const char *path);

/* False, with the reason, if it is one of the inputs under any name. */
bool outputs_spare_inputs(const Outputs *outputs, const char *path, Diags *diags);

/* Whether a file may be written or removed there. output_create asks too; ask sooner to spare the work. */
bool outputs_allow(const Outputs *outputs, const char *path, Diags *diags);

/* Removes a file of an older result, if it exists and that is allowed. */
bool outputs_remove(const Outputs *outputs, const char *path, Diags *diags);

/* With the folders on the way. It may exist. */
bool outputs_make_folder(const Outputs *outputs, const char *path, Diags *diags);

/* Removes the files that are not yet whole. A signal handler may call it, as the program ends. */
void outputs_abandon(const Outputs *outputs);

typedef struct {
    FILE *stream;
    char *path;   /* as messages give it */
    bool durable; /* wait until the disk has it */

    int handle;
    char *name;
    Partial *partial;
    const Outputs *guard; /* NULL in a folder that the command has locked */
} Output;

/* For a path that the user named. */
bool output_create(Output *output, Outputs *outputs, const char *path, Diags *diags);

/* For directory.h: a file of `directory`, which the command has locked. */
bool output_create_at(Output *output, Outputs *outputs, Audience audience, int directory, const char *name,
                      const char *path, Diags *diags);

/* Whether every write so far has succeeded. Of several files, put none in place until all pass. */
bool output_flush(Output *output, Diags *diags);

/* Puts the file in place if `keep` and every write succeeded, else removes it. Returns whether it did. */
bool output_close(Output *output, bool keep, Diags *diags);

/* Reports "cannot ACTION PATH" with errno's reason. Returns false. */
bool file_fault(Diags *diags, const char *action, const char *path);
