/* reach.h: what values a scalar can take, as far as a quick look shows. */
#pragma once

#include "algebra/interval.h"
#include "front/build/scalar.h"

Interval reach_of(Builder *build, Scalar x);
