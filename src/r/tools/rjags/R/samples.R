# The numbers that may be held at once when only their means or variances are wanted.
most_held <- 1e7

# The name and each subscript's first and last values, of "b" or "b[1,2:3]"; NULL for anything else.
parse.varname <- function(varname) {
  text <- gsub("[[:space:]]", "", varname)
  name <- sub("[[].*", "", text)
  if (name == text) return(if (grepl("^[[:alpha:]][[:alnum:]._]*$", name)) list(name = name))
  if (!grepl("^[^][]+[[][0-9]+(:[0-9]+)?(,[0-9]+(:[0-9]+)?)*[]]$", text)) return(NULL)
  subscripts <- strsplit(gsub(".*[[]|[]]", "", text), ",")[[1]]
  lower <- as.numeric(sub(":.*", "", subscripts))
  upper <- as.numeric(sub(".*:", "", subscripts))
  if (all(lower <= upper)) list(name = name, lower = lower, upper = upper)
}

subscripts_of <- function(lower, upper) {
  expand.grid(Map(seq.int, as.integer(lower), as.integer(upper)), KEEP.OUT.ATTRS = FALSE)
}

coda.names <- function(basename, dim) {
  if (prod(dim) == 1) return(basename)
  parsed <- parse.varname(basename)
  if (is.null(parsed$lower) || prod(parsed$upper - parsed$lower + 1) != prod(dim)) {
    parsed <- list(name = basename, lower = rep(1, length(dim)), upper = dim)
  }
  paste0(parsed$name, "[", do.call(paste, c(subscripts_of(parsed$lower, parsed$upper), sep = ",")), "]")
}

# A monitor's dimensions, with its elements' places or, for data that the model does not read, their values.
find_elements <- function(console, text) {
  parsed <- parse.varname(text)
  if (is.null(parsed)) stop("Invalid variable subset ", text, call. = FALSE)
  data <- c(console$computed, console$data)[[parsed$name]]
  dims <- console$dims[[parsed$name]]
  if (is.null(dims) && is.null(data)) return(paste("Variable", parsed$name, "not found"))
  if (is.null(dims)) dims <- dim(as.array(data))
  offsets <- seq_len(prod(dims)) - 1
  if (!is.null(parsed$lower)) {
    if (length(parsed$lower) != length(dims) || any(parsed$lower < 1 | parsed$upper > dims)) {
      return(paste("Invalid range in", text))
    }
    offsets <- array(offsets, dims)[as.matrix(subscripts_of(parsed$lower, parsed$upper))]
    sizes <- parsed$upper - parsed$lower + 1
    dims <- if (all(sizes == 1)) 1 else sizes[sizes > 1]
  }
  first <- console$firsts[parsed$name]
  if (is.na(first)) list(dims = dims, fixed = data[offsets + 1]) else list(dims = dims, places = first + offsets)
}

is_score <- function(console, name, type) {
  scores <- c("deviance mean", "pD mean", "popt mean", "WAIC mean", "pD trace")
  paste(name, type) %in% scores && !name %in% c(setdiff(names(console$dims), "deviance"), names(console$data))
}

# NULL, with a warning, for one that cannot be set.
new_monitor <- function(name, type, console) {
  found <- if (is_score(console, name, type)) {
    if (name %in% c("pD", "popt") && length(console$inits) < 2) "It needs two or more chains" else list(is_score = TRUE)
  } else if (type %in% c("trace", "mean", "variance")) {
    find_elements(console, name)
  } else {
    "Its type is not trace, mean or variance"
  }
  if (is.list(found)) return(c(found, name = name, type = type))
  warning("Failed to set ", type, " monitor for ", name, "\n", found, call. = FALSE)
  NULL
}

# A matrix with a row an element, and a column for each iteration of each chain. Undefined elements are NA.
draws_for <- function(monitor, draws, recorded) {
  if (is.null(monitor$places)) return(matrix(monitor$fixed, length(monitor$fixed), ncol(draws)))
  draws[match(monitor$places, recorded), , drop = FALSE]
}

# The moments are about the first draw, so that they lose no digits.
gather <- function(monitor, values, chains) {
  chain <- rep(seq_len(chains), each = ncol(values) / chains)
  if (monitor$type == "trace") {
    monitor$pieces <- c(monitor$pieces, list(matrix(values, ncol = chains)))
  } else {
    if (is.null(monitor$origin)) monitor[c("origin", "sums", "squares")] <- list(values[, 1], 0, 0)
    gaps <- t(values - monitor$origin)
    monitor$sums <- monitor$sums + t(rowsum(gaps, chain))
    monitor$squares <- monitor$squares + t(rowsum(gaps^2, chain))
  }
  monitor
}

value_of <- function(monitor, rows, chains, scores) {
  if (isTRUE(monitor$is_score)) {
    if (monitor$type == "trace") return(structure(scores[[2]]$pD, dim = c(1, iteration = rows)))
    return(structure(array(scores[[1]][[monitor$name]]), elementnames = scores[[1]]$node))
  }
  values <- switch(monitor$type,
    trace = do.call(rbind, monitor$pieces),
    mean = monitor$origin + monitor$sums / rows,
    variance = (monitor$squares - monitor$sums^2 / rows) / (rows - 1)
  )
  structure(as.vector(values), dim = c(monitor$dims, iteration = if (monitor$type == "trace") rows, chain = chains))
}

record <- function(console, monitors, rows, thin, progress) {
  job <- warm_job_of(console, progress)
  chains <- length(console$inits)
  field <- function(name) lapply(monitors, `[[`, name)
  scored <- lengths(field("is_score")) > 0
  names <- paste(unique(unlist(field("name")[lengths(field("places")) > 0])), collapse = ",")
  recorded <- step(job, "monitor", thin, names)[[5]]
  on.exit(if (core$worker_is_ready(job$worker)) step(job, "monitor", 1, ""))
  if (any(scored)) step(job, "begin_scores")
  most <- if (all(field("type") == "trace")) rows else max(1, most_held %/% max(1, length(recorded) * chains))
  for (count in diff(unique(c(seq(0, rows, most), rows)))) {
    advance(console, count * thin, progress)
    draws <- matrix(step(job, "draws")[[5]], length(recorded), count * chains)
    step(job, "monitor", thin, names)
    monitors[!scored] <- lapply(monitors[!scored], function(m) gather(m, draws_for(m, draws, recorded), chains))
  }
  lapply(monitors, value_of, rows, chains, if (any(scored)) attr(step(job, "end_scores"), "tables"))
}

monitors_for <- function(console, names, types) {
  if (!is.character(names) || length(names) == 0) stop("variable.names must be a character vector", call. = FALSE)
  if (!is.character(types) || !(length(types) == length(names) || min(length(types), length(names)) == 1)) {
    stop("type must be one text, or one for each of variable.names", call. = FALSE)
  }
  job_of(console)
  wanted <- unique(data.frame(name = gsub("[[:space:]]", "", names), type = types))
  wanted <- wanted[order(match(wanted$type, types), wanted$name, method = "radix"), ]
  monitors <- Filter(Negate(is.null), Map(new_monitor, wanted$name, wanted$type, list(console)))
  if (length(monitors) == 0) stop("No valid monitors set", call. = FALSE)
  monitors
}

jags.samples <- function(model, variable.names, n.iter, thin = 1, type = "trace", force.list = FALSE, ...,
                         progress.bar = getOption("jags.pb")) {
  console <- console_of(model)
  thin <- check_count(thin, "thin")
  rows <- check_count(check_count(n.iter, "n.iter") %/% thin, "n.iter / thin")
  monitors <- monitors_for(console, variable.names, type)
  iterations <- c(start = console$iter + thin, end = console$iter + rows * thin, thin = thin)
  console$adapting <- FALSE
  values <- record(console, monitors, rows, thin, shows_bar(progress.bar))
  model$sync()
  arrays <- Map(function(value, monitor) {
    structure(value, class = "mcarray", varname = monitor$name, type = monitor$type, iterations = iterations)
  }, values, monitors)
  types <- vapply(monitors, `[[`, "", "type")
  by_type <- split(arrays, factor(types, unique(types)))
  if (length(by_type) == 1 && !force.list) by_type[[1]] else by_type
}

coda.samples <- function(model, variable.names = NULL, n.iter, thin = 1, na.rm = TRUE, ...) {
  arrays <- jags.samples(model, variable.names, n.iter, thin, ...)
  if (!all(vapply(arrays, function(x) "chain" %in% names(dim(x)), TRUE))) stop("Invalid dimensions for sampled output")
  pieces <- lapply(unname(arrays), matrices_of)
  chains <- lapply(seq_len(nchain(model)), function(chain) do.call(cbind, lapply(pieces, `[[`, chain)))
  kept <- !(isTRUE(na.rm) & Reduce(`|`, lapply(chains, function(draws) colSums(is.na(draws)) > 0)))
  numbering <- unname(attr(arrays[[1]], "iterations"))
  mcmc.list(lapply(chains, function(draws) mcmc(draws[, kept, drop = FALSE], numbering[1], thin = numbering[3])))
}

dic.samples <- function(model, n.iter, thin = 1, type = "pD", ...) {
  if (nchain(model) < 2) stop("2 or more parallel chains required")
  penalty <- match.arg(type, c("pD", "popt"))
  load.module("dic", quiet = TRUE)
  means <- jags.samples(model, c("deviance", penalty), n.iter, thin, type = "mean", ...)
  flat <- lapply(means, function(x) structure(as.vector(x), names = attr(x, "elementnames"), class = "mcarray"))
  structure(list(deviance = flat$deviance, penalty = flat[[penalty]], type = type), class = "dic")
}
