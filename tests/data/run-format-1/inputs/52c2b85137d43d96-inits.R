tau <- 2
