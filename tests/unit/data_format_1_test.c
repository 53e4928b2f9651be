/* Each description here is what the build that wrote format 1 made of the file. Workbooks and deleted rows
 * are beside their other tests. */
#include "tests/support/reading.h"

#include <criterion/criterion.h>
#include <string.h>

Test(data_format_1, texts_are_read_as_they_were_fitted)
{
    static const char *const cases[][2] = {
        {"id\n1.1\n1.10\n1e2\n", "id[3] 1.1 1.1 100\n"},
        {"id[]\n007\n7\nEND", "id[2] 7 7\n"},
        {"{\"id\": [12345678901234567, 1.10]}", "id[2] 1.23456789012346e+16 1.1\n"},
        {"list(id = c(007, 7))", "id[2] 7 7\n"},
        {"id,y\nA,1\n#N/A,2\n#REF!,3\n", "id[3] 'A' '#N/A' '#REF!' ! 2: id holds text*"},
        {"t,y\n2020-01-01T12:00+01:00,1\n", "t[1] '2020-01-01T12:00+01:00' ! 2: t holds text*"},
        {"t,y\n12:00:00,1\n", "t[1] '12:00:00' ! 2: t holds text*"},
        {"id y\n\"a\\\"b\" 1\n", "id[1] 'a\\\"b' !*"},
        {"s <- '\\u00e9'", "s[] 'u00e9' !*"},
        {"f <- structure(2:1, levels = c('10', '20'))", "f[2] 2 '20' 1 '10'\n"},
        {"t <- structure(129600, class = 'POSIXct')", "t[1] 129600\n"},
        {"t <- structure(2, class = 'difftime', units = 'weeks')", "t[1] 2\n"},
        {"t <- structure(list(sec = 1, min = 2L), class = 'POSIXlt')", "sec[] 1\nmin[] 2\n"},
        {"x <- structure(c(1, 99), na_values = 99)", "x[2] 1 99\n"},
        {"x <- structure(0, class = 'integer64')", "x[1] 0\n"},
        {"structure(list(x = 1), row.names = 1L)", "x[] 1\n"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        expect_description(describe_bytes(cases[i][0], strlen(cases[i][0]), true), cases[i][1]);
}

Test(data_format_1, packages_are_read_as_they_were_fitted)
{
    expect_description(
        describe_sample("formats.dta", true),
        "tm[1] 726\ntq[1] 242\nth[1] 121\nty[1] 2020\ntw[1] 3146\ntmCCYY[1] -1\ntc[1] 18444.5\n"
        "tC[1] 18444.5003125\ntcHH_MM[1] -3652.75\ntg[1] 5\nX03_0f[1] 7\ntbdays[1] 3\n");
    expect_description(describe_sample("formats.sav", true),
                       "MOYR8[1] 13812940800\nTIME8[1] 21600\nDTIME11[1] 129600\nWKDAY9[1] 3\nN3[1] 7\n");
    expect_description(describe_sample("formats.sas7bdat", true),
                       "YYMON[1] 22097\nDEUDFDD[1] 22097\nDTYEAR[1] 1909224000\nE8601DZ[1] 1909224000\n"
                       "TOD[1] 1909224000\nTIMEAMPM[1] 21600\nHHMM[1] 129600\nYEARGRP[1] 2020\nZ3[1] 7\n");
}
