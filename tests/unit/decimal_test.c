#include "output/decimal.h"
#include "runtime/math/rng.h"

#include <criterion/criterion.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

typedef struct {
    char text[DECIMAL_ROOM];
} Written;

static Written written(double value, double sd)
{
    Written out;
    *decimal_write(out.text, value, decimal_places(sd)) = '\0';
    return out;
}

Test(decimal, writes_short_plain_numbers)
{
    static const struct {
        double value, sd;
        const char *text;
    } cases[] = {{0, 1, "0"},
                 {-0.0, 1, "0"},
                 {3, 1, "3"},
                 {-120, 50, "-120"},
                 {0.1, 0, "0.1"},
                 {1.23456789, 1, "1.234568"},
                 {0.99999999999, 1, "1"},
                 {-0.000123456789, 1000, "-0.0001234568"},
                 {123456789012, 1e10, "123456789012"},
                 {1000000000.25, 0.01, "1000000000.25"},
                 {1e300, 1e300, "1e+300"},
                 {NAN, 1, "NA"},
                 {INFINITY, NAN, "Inf"},
                 {-INFINITY, 1, "-Inf"}};
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
        Written out = written(cases[k].value, cases[k].sd);
        cr_expect_str_eq(out.text, cases[k].text);
    }
}

Test(decimal, keeps_a_millionth_of_the_sd_and_seven_digits)
{
    Rng rng = rng_stream(1, STREAM_DATA, 0, 0);
    for (int trial = 0; trial < 200000; trial++) {
        double span = trial % 8 ? 10 : 150;
        double value = rng_normal(&rng) * exp(span * rng_normal(&rng));
        double sd = trial % 5 ? fabs(value) * exp(10 * rng_normal(&rng)) : 0;
        Written out = written(value, sd);
        char *end = NULL;
        double back = strtod(out.text, &end);
        if (*end || !(back == value || fabs(back - value) <= fmin(1e-6 * sd, 5.1e-7 * fabs(value))))
            cr_assert_fail("%.17g with sd %g became %s", value, sd, out.text);
    }
}

Test(decimal, writes_counts_as_printf_does)
{
    for (uint64_t count = 0; count < UINT64_C(10000000000000000); count += 1 + count / 1000) {
        char ours[DECIMAL_ROOM], theirs[DECIMAL_ROOM];
        *decimal_write_count(ours, count) = '\0';
        snprintf(theirs, sizeof theirs, "%" PRIu64, count);
        if (strcmp(ours, theirs) != 0)
            cr_assert_fail("%s became %s", theirs, ours);
    }
}
