/* target.h: what libFuzzer calls with each input. A target returns 0, or aborts on a finding. */
#pragma once

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length); // NOLINT(readability-identifier-naming)
