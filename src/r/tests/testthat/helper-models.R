# With y = 1:4, the posterior of mu is normal, with mean 2 and variance 1 / 5.
mean_model <- "model { for (i in 1:length(y)) { y[i] ~ dnorm(mu, 1) }\n mu ~ dnorm(0, 1) }"
mean_data <- data.frame(y = 1:4)

# It would take days.
endless <- function(...) {
  bcpc(mean_model, mean_data, iter = 1e12, thin = 1e4, threads = 1, ...)
}

# Runs a shell command after a second, with $R as this process and $WORKERS as its workers.
shortly <- function(command) {
  find <- "$(grep -ls \"(bcpc-worker) . $R \" /proc/[0-9]*/stat | cut -d/ -f3)"
  script <- sprintf("sleep 1; R=%d; WORKERS=%s; %s", Sys.getpid(), find, command)
  system2("sh", c("-c", shQuote(script)), wait = FALSE)
}

in_new_r <- function(code, env = character()) {
  file <- tempfile(fileext = ".R")
  on.exit(unlink(file))
  writeLines(deparse(substitute(code)), file)
  env <- c("R_TESTS=", paste0("R_LIBS=", shQuote(paste(.libPaths(), collapse = ":"))), env)
  suppressWarnings(system2(file.path(R.home("bin"), "Rscript"), file, stdout = TRUE, stderr = TRUE, env = env))
}

scratch_folders <- function() {
  list.files(tempdir(), "^bcpc[0-9a-f]+$")
}
