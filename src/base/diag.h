/* diag.h: errors and warnings as values. Only the command line prints them.
 *
 * A diagnostic copies what it shows, so it outlives its source. */
#pragma once

#include "base/source.h"

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

typedef struct Diag Diag;

Diags *diags_new(void);
void diags_free(Diags *diags);

Diag *diag_error(Diags *diags, Span span, const char *format, ...) G_GNUC_PRINTF(3, 4);
Diag *diag_warning(Diags *diags, Span span, const char *format, ...) G_GNUC_PRINTF(3, 4);
void diag_note(Diag *diag, Span span, const char *format, ...) G_GNUC_PRINTF(3, 4);

size_t diags_error_count(const Diags *diags);

/* Prints what has not been printed yet. */
void diags_print(Diags *diags, FILE *out);
