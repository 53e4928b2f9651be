/* file.h: a file's bytes, and bytes as text. */
#pragma once

#include "diag/diag.h"

/* `data` is from g_malloc and has a NUL after its last byte. */
typedef struct {
    char *data;
    size_t length;
} Bytes;

/* Reads a file or pipe of at most `limit` bytes. On a fault, data is NULL. */
Bytes file_read(const char *path, size_t limit, Diags *diags);

/* Takes the bytes, and returns UTF-8 with no byte order mark and "\n" line ends. A byte that is not
 * UTF-8 becomes REPLACEMENT_CHARACTER. If they are not text at all, data is NULL. */
Bytes file_decode(Bytes bytes, const char *name, Diags *diags);

#define REPLACEMENT_CHARACTER "\xEF\xBF\xBD"
