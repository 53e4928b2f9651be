#include "runtime/math/func/call.h"

#include "runtime/math/dist/dist.h"
#include "runtime/math/func/function.h"
#include "runtime/math/rounding.h"

#include <math.h>
#include <stdio.h>

static double apply_function(FunctionId id, const double *arguments)
{
    if (id != FUNCTION_DROUND)
        return function_get(id)->apply(arguments[0]);
    const Dist *rounding = dist_get(DIST_ROUND);
    double rounded = NAN;
    size_t which = 0;
    if (!rounding->check(arguments, 1, &which))
        rounding->draw(NULL, &rounded, arguments, 1);
    return rounded;
}

/* Each tail is accurate only where it is the smaller. */
static double quantile(const Dist *dist, double probability, const double *p)
{
    if (!(probability >= 0 && probability <= 1))
        return NAN;
    bool upper = probability > 0.5;
    return dist->quantile(upper ? log1p(-probability) : log(probability), p, upper);
}

double call_apply(uint32_t code, const double *arguments)
{
    CallKind kind = code >> 16;
    uint32_t row = code & UINT16_MAX;
    if (kind == CALL_FUNCTION)
        return apply_function(row, arguments);
    const Dist *dist = dist_get(row);
    if (kind == CALL_LOG_MASS)
        return dist_log_mass(dist, arguments + 2, arguments[0], arguments[1]);
    if (isnan(arguments[0]))
        return NAN;
    const double *p = arguments + 1;
    double x = dist->discrete ? rounding_count(arguments[0]) : arguments[0];
    if (kind == CALL_LOG_DENSITY)
        return dist_log_density(dist, &x, p, 1);
    size_t which = 0;
    if (dist->check(p, 1, &which))
        return NAN;
    return kind == CALL_CDF ? exp(dist->log_tail(x, p, false)) : quantile(dist, arguments[0], p);
}

const char *call_name(uint32_t code, char buffer[static 64])
{
    static const char *const prefixes[] = {[CALL_LOG_DENSITY] = "logdensity.",
                                           [CALL_CDF] = "p",
                                           [CALL_QUANTILE] = "q",
                                           [CALL_LOG_MASS] = "logmass."};
    CallKind kind = code >> 16;
    uint32_t row = code & UINT16_MAX;
    if (kind == CALL_FUNCTION)
        return function_get(row)->name;
    snprintf(buffer, 64, "%s%s", prefixes[kind], dist_get(row)->name + 1);
    return buffer;
}
