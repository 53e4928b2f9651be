# For each chain, a matrix with a row an iteration and a column an element.
matrices_of <- function(x) {
  dims <- dim(x)
  across <- match(c("iteration", "chain"), names(dims))
  if (is.na(across[1])) stop("Bad iteration dimension in mcarray", call. = FALSE)
  across <- across[!is.na(across)]
  names <- attr(x, "elementnames")
  if (is.null(names) && !is.null(attr(x, "varname"))) names <- coda.names(attr(x, "varname"), dims[-across])
  values <- aperm(unclass(x), c(across[1], seq_along(dims)[-across], across[-1]))
  size <- dims[[across[1]]] * prod(dims[-across])
  lapply(seq_len(prod(dims[across[-1]])), function(chain) {
    matrix(values[(chain - 1) * size + seq_len(size)], dims[[across[1]]], dimnames = list(NULL, names))
  })
}

as.mcmc.list.mcarray <- function(x, ...) {
  mcmc.list(lapply(matrices_of(x), mcmc))
}

summary.mcarray <- function(object, FUN, ...) { # nolint: object_name_linter. It is rjags's name.
  dims <- dim(object)
  across <- names(dims) %in% c("iteration", "chain")
  stat <- if (any(across)) apply(object, which(!across), FUN, ...) else structure(as.vector(object), dim = dims)
  structure(list(stat = stat, drop.dims = dims[across]), class = "summary.mcarray")
}

print.summary.mcarray <- function(x, ...) {
  cat("mcarray:\n")
  print(x$stat, ...)
  over <- paste0(names(x$drop.dims), "(", x$drop.dims, ")", collapse = ",")
  if (length(x$drop.dims) > 0) cat("\nMarginalizing over:", over, "\n")
  invisible(x)
}

print.mcarray <- function(x, ...) {
  print(if (is.null(dim(x))) unclass(x) else summary(x, mean), ...)
  invisible(x)
}

print.dic <- function(x, digits = max(3, getOption("digits") - 3), ...) {
  totals <- c(sum(x$deviance), sum(x$penalty), sum(x$deviance, x$penalty))
  writeLines(paste(c("Mean deviance: ", "penalty", "Penalized deviance:"), vapply(totals, format, "", digits = digits)))
  invisible(x)
}

diffdic <- function(dic1, dic2) {
  if (!identical(dic1$type, dic2$type)) stop("the two have different types of penalty")
  totals <- lapply(list(dic1, dic2), function(dic) unclass(dic$deviance) + unclass(dic$penalty))
  if (!setequal(names(totals[[1]]), names(totals[[2]]))) stop("the two are of different observed nodes")
  structure(totals[[1]] - totals[[2]][names(totals[[1]])], class = "diffdic")
}

`-.dic` <- function(e1, e2) { # nolint: object_name_linter. It is an operator's method.
  diffdic(e1, e2)
}

print.diffdic <- function(x, ...) {
  cat("Difference: ", sum(x), "\nSample standard error: ", sqrt(length(x)) * sd(x), "\n", sep = "")
  invisible(x)
}
