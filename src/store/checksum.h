/* checksum.h: the run folder's test for damage. It is part of the format: see docs/run-folder.md. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define CHECKSUM_START UINT64_C(1)

/* Continues `sum`. Only the last piece of a file may have a length that is no multiple of 8. */
uint64_t checksum_add(uint64_t sum, const void *bytes, size_t length);
