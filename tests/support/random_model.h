/* random_model.h: small models of grouped data, put together at random from the usual parts. */
#pragma once

#include "tests/support/sampling.h"

Problem random_model(uint64_t seed);
