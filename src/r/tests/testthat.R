library(testthat)
library(bcpc)

test_check("bcpc")
