#include "tests/support/reading.h"

#include <criterion/criterion.h>

#define POSIXLT(fields, zone)                                                                                \
    "t <- structure(list(sec = 0, min = 0L, hour = c(20L, NA), mday = 1L, mon = 6L, year = 70L, " fields     \
    "), class = c('POSIXlt', 'POSIXt'), tzone = " zone ")"

Test(data_dump, an_attribute_may_be_any_r_code)
{
    expect_data(
        "d <- structure(list(x = c(1, 2)), formula = y ~ t | id, problems = <pointer: 0x55e0>,\n"
        "FUN = function (x, k = ')') { x[1, 2] %in% k }, units = list(x = 'days'), class = 'data.frame')",
        "x[2] 1 2\n");
    expect_data_fault("d <- structure(1, f = g(", "before the end of the file");
    expect_data_fault("d <- list(f = y ~ x)", "before '~'");
}

Test(data_dump, exact_numbers_escapes_and_names_are_read)
{
    expect_data("x <- c(0x1.8p+1, -0x1p-2, 0x1EL)\n\u00E2ge <- 1", "x[3] 3 -0.25 30\n\u00E2ge[] 1\n");
    expect_data_fault("s <- c('\\u00e9', '\\U{1F600}', '\\x41\\101', '\\\\u00e9')",
                      "'\u00E9' '\U0001F600' 'AA' '\\u00e9'");
}

Test(data_dump, times_are_in_days)
{
    expect_data("t <- structure(c(129600, NA), class = c('POSIXct', 'POSIXt'), tzone = 'Asia/Tokyo')",
                "t[2] 1.5 NA\n");
    expect_data("t <- structure(c(1.0, 2), class = 'difftime', units = 'weeks')", "t[2] 7 14\n");
    expect_data("t <- structure(21600, units = 'secs', class = c('hms', 'difftime'))", "t[1] 0.25\n");
    expect_data("t <- structure(1970.25, class = 'yearqtr')", "t[1] 90\n");
    expect_data(POSIXLT("isdst = 0L", "'UTC'"), "t[2] 181.833333333333 NA\n");
    expect_data(POSIXLT("isdst = 1L, gmtoff = 7200L", "c('', 'CET', 'CEST')"), "t[2] 181.75 NA\n");
    expect_data(POSIXLT("isdst = 1L, gmtoff = NA_integer_", "c('EST5EDT', 'EST', 'EDT')"), "t[2] 182 NA\n");
    expect_data_fault(POSIXLT("zone = 'CEST', gmtoff = NA_integer_", "''"), "t is a POSIXlt whose zone");
}

Test(data_dump, an_integer64_is_exact_or_refused)
{
    expect_data("i <- structure(c(-0, 0, 2.4703282292062327e-323), class = 'integer64')", "i[3] NA 0 5\n");
    expect_data("i <- structure(2.47032822920623e-323, class = 'integer64')", "i[1] 5\n");
    expect_data_fault("i <- structure(c(0x1p-1021, 0x1.0000000000001p-1021), class = 'integer64')",
                      "'9007199254740992' 9.00719925474099e+15 '9007199254740993'");
    expect_data_fault("i <- structure(4.4501477170144e-308, class = 'integer64')", "not written exactly");
    expect_data_fault("i <- structure(0, class = 'integer64')", "not written exactly");
    expect_data_fault("i <- structure(NaN, class = 'integer64')", "not written exactly");
}

Test(data_dump, havens_missing_codes_are_missing)
{
    expect_data("x <- structure(c(1, -5, 97, 99.0), na_values = -5, na_range = c(97, Inf))",
                "x[4] 1 NA NA NA\n");
    expect_data_fault("x <- structure(c('a', 'none'), na_values = 'none')", "x[2] 'a' !");
}

Test(data_dump, a_factor_of_numbers_or_dates_gives_those)
{
    expect_data("f <- structure(c(2L, 1L, 3L, NA), levels = c('10', '2.5', NA))",
                "f[4] 2.5 '2.5' 10 '10' NA NA\n");
    expect_data("f <- structure(1:2, levels = c('FALSE', 'TRUE'))", "f[2] 0 'FALSE' 1 'TRUE'\n");
    expect_data("f <- structure(1L, levels = '1970-01-09')", "f[1] 8 '1970-01-09'\n");
    expect_data("f <- structure(1L, levels = c('10', 'placebo'))", "f[1] 1 '10'\n");
    expect_data("f <- as.integer(structure(1L, levels = '10'))", "f[1] 1\n");
}

Test(data_dump, a_column_of_lists_spoils_only_itself)
{
    expect_data_fault("structure(list(l = list(1, 2:3), y = 1:2), row.names = c(NA, -2L))",
                      "l[2] ! 1: l is a column of lists; make it a vector, as with R's unlist()\ny[2] 1 2\n");
}
