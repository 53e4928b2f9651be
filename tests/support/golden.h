/* golden.h: files that pin what the program writes. `make golden` rewrites them. */
#pragma once

/* The caller frees it. */
char *golden_read(const char *path);

/* Fails the test at the first line that differs; or, under `make golden`, writes the file. */
void golden_check(const char *path, const char *text);
