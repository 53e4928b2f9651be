# Prints the smallest bulk ESS among some columns of a file of draws, and that column's name.
# Usage: Rscript ess.R DRAWS.csv [COLUMN...]   (by default every column; one chain unless there is a .chain column)
arguments <- commandArgs(TRUE)
columns <- scan(arguments[1], "", sep = ",", nlines = 1, quiet = TRUE)
wanted <- if (length(arguments) > 1) arguments[-1] else grep("^[.]", columns, value = TRUE, invert = TRUE)
stopifnot(wanted %in% columns)
classes <- ifelse(columns %in% c(wanted, ".chain"), "numeric", "NULL")
draws <- read.csv(arguments[1], check.names = FALSE, colClasses = classes)
chain <- if (".chain" %in% columns) draws$.chain else 1
ess <- sapply(draws[wanted], function(x) posterior::ess_bulk(do.call(cbind, split(x, chain))))
cat(min(ess, na.rm = TRUE), names(which.min(ess)), "\n")
