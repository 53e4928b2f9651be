/* special_forms.h: special functions in arithmetic, exp and log alone, so that they run in vector lanes.
 *
 * Each is within about 1e-14 of its value, or of 1 if that is more. The normal tails keep that relative
 * accuracy too, less what rounding a^2 costs. */
#pragma once

#include "runtime/ir/formula.h"

Expr form_phi(ExprPool *pool, Expr a);
Expr form_log_phi(ExprPool *pool, Expr a);
Expr form_log_gamma(ExprPool *pool, Expr a);
Expr form_digamma(ExprPool *pool, Expr a); /* NaN unless a is positive */

/* log(gamma(a + n) / gamma(a)) for a > 0 and n >= 0, however large a is. */
Expr form_log_rising(ExprPool *pool, Expr a, Expr n);
