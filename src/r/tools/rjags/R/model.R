# A model that the real rjags saved has none until it is recompiled.
usable <- function(console) {
  if (is.environment(console)) console else stop("JAGS model must be recompiled", call. = FALSE)
}

console_of <- function(object) {
  if (inherits(object, "jags")) usable(.subset2(object, "ptr")()) else stop("Invalid JAGS model", call. = FALSE)
}

shows_bar <- function(kind) {
  interactive() && !is.null(kind) && kind != "none"
}

check_count <- function(count, name) {
  if (!is.numeric(count) || length(count) != 1L || !is.finite(count) || count < 1) {
    stop(name, " must be a positive integer", call. = FALSE)
  }
  floor(count)
}

# JAGS sees a factor's codes, and nothing of names or classes.
as_numbers <- function(value, name) {
  if (is.data.frame(value)) value <- as.matrix(value)
  if (!typeof(value) %in% c("double", "integer", "logical")) stop(name, " is not numeric", call. = FALSE)
  shaped(as.double(if (is.factor(value)) unclass(value) else value), dim(value))
}

check_names <- function(values, what) {
  if (!is.list(values) || sum(nzchar(names(values))) < length(values)) {
    stop(what, " must be a list in which every member has a name", call. = FALSE)
  }
  twice <- unique(names(values)[duplicated(names(values))])
  if (length(twice) > 0) stop("Duplicated names in ", what, ": ", toString(twice), call. = FALSE)
}

data_for <- function(data, wanted) {
  if (is.environment(data)) {
    data <- mget(wanted, data, mode = "numeric", ifnotfound = list(NULL))
    data <- data[lengths(data) > 0]
  }
  if (is.null(data)) data <- list()
  check_names(data, "data")
  for (name in setdiff(names(data), wanted)) warning("Unused variable \"", name, "\" in data", call. = FALSE)
  data <- as.list(data)[names(data) %in% wanted]
  data <- data[!vapply(data, is.null, TRUE)]
  Map(as_numbers, data, sprintf("The data's %s", names(data)))
}

inits_of_chain <- function(inits, chain, wanted) {
  check_names(inits, paste("the initial values of chain", chain))
  inits <- as.list(inits)[!vapply(inits, is.null, TRUE)]
  nodes <- inits[!is_rng(inits)]
  for (name in setdiff(names(nodes), wanted)) {
    warning("Unused initial value for \"", name, "\" in chain ", chain, call. = FALSE)
  }
  nodes <- nodes[names(nodes) %in% wanted]
  c(Map(as_numbers, nodes, sprintf("The initial value of %s in chain %d", names(nodes), chain)), inits[is_rng(inits)])
}

inits_for <- function(inits, chains, wanted) {
  each <- if (is.function(inits)) {
    takes_chain <- "chain" %in% names(formals(inits))
    lapply(seq_len(chains), function(chain) if (takes_chain) inits(chain = chain) else inits())
  } else if (length(inits) == 0 || !is.null(names(inits))) {
    rep(list(as.list(inits)), chains)
  } else {
    inits
  }
  if (length(each) != chains) stop("Length mismatch between inits and n.chains", call. = FALSE)
  lapply(seq_len(chains), function(k) inits_of_chain(if (is.null(each[[k]])) list() else each[[k]], k, wanted))
}

# Its functions share an environment that holds nothing of the caller's.
new_jags <- function(code, data, inits) {
  console <- new_console(code, data, inits)
  model <- list(
    ptr = function() console,
    data = function() {
      all <- c(console$computed, console$data)
      all[sort(unique(as.character(names(all))), method = "radix")]
    },
    model = function() console$code,
    state = function(internal = FALSE) lapply(state_of(console), function(chain) chain[internal | !is_rng(chain)]),
    nchain = function() length(console$inits),
    iter = function() console$iter,
    sync = function() NULL,
    recompile = function() {
      start_job(console, state_of(console))
      console$iter <- 0
      console$adapting <- TRUE
      invisible()
    }
  )
  structure(model, class = "jags")
}

jags.model <- function(file, data = NULL, inits, n.chains = 1, n.adapt = 1000, quiet = FALSE) {
  if (missing(file)) stop("Model file name missing")
  if (!inherits(file, "connection") && !(is.character(file) && length(file) == 1)) {
    stop("'file' must be a character string or connection")
  }
  code <- readLines(file, warn = FALSE)
  wanted <- names_in(code)
  model <- new_jags(
    code, data_for(data, wanted),
    inits_for(if (!missing(inits)) inits, check_count(n.chains, "n.chains"), wanted)
  )
  job_of(console_of(model))
  if (n.adapt > 0) adapt(model, n.adapt, end.adaptation = TRUE, progress.bar = if (!quiet) getOption("jags.pb"))
  model
}

update.jags <- function(object, n.iter = 1, by, progress.bar = getOption("jags.pb"), ...) {
  advance(console_of(object), check_count(n.iter, "n.iter"), shows_bar(progress.bar))
  .subset2(object, "sync")()
  invisible()
}

adapt <- function(object, n.iter, end.adaptation = FALSE, ..., progress.bar = getOption("jags.pb")) {
  console <- console_of(object)
  if (console$adapting && n.iter > 0) adapt_for(console, check_count(n.iter, "n.iter"), shows_bar(progress.bar))
  console$adapting <- console$adapting && !end.adaptation
  object$sync()
  TRUE
}

nchain <- function(model) {
  length(console_of(model)$inits)
}

coef.jags <- function(object, chain = 1, ...) {
  if (check_count(chain, "chain") > nchain(object)) stop("Invalid chain")
  object$state()[[chain]]
}

variable.names.jags <- function(object, ...) {
  names_in(console_of(object)$code)
}

list.samplers <- function(object) {
  moves <- attr(step(job_of(console_of(object)), "moves"), "tables")[[1]]
  methods <- sprintf("bcpc::%s", moves$method[!duplicated(moves$move)])
  setNames(split(as.character(moves$node), moves$move), methods)
}

print.jags <- function(x, ...) {
  writeLines(c("JAGS model, run by bcpc:", "", x$model()))
  missing <- vapply(x$data(), function(values) mean(is.na(values)), 0)
  groups <- list(Fully = names(which(missing == 0)), Partially = names(which(missing > 0 & missing < 1)))
  for (kind in names(groups)[lengths(groups) > 0]) cat(kind, "observed variables:\n", groups[[kind]], "\n")
  invisible(x)
}
