/* output.h: a file that appears whole or not at all. It is written beside its place, then renamed. */
#pragma once

#include "base/diag.h"
#include "run/stop.h"

#define OUTPUT_SUFFIX ".partial"

typedef struct {
    FILE *stream;
    char *path, *partial;
    bool durable; /* wait until the disk has it */
} Output;

bool output_open(Output *output, const char *path, Diags *diags);

/* Puts the file in place if `keep` and every write succeeded, else removes it. Returns whether it did. */
bool output_close(Output *output, bool keep, Diags *diags);

bool output_bytes(const char *path, const void *bytes, size_t length, bool durable, Diags *diags);

/* Reports "cannot ACTION PATH" with errno's reason. Returns false. */
bool file_fault(Diags *diags, const char *action, const char *path);

/* Waits until the disk has a file or directory, or until it is stopped. */
bool output_sync(const char *path, StopFlag stop, Diags *diags);
