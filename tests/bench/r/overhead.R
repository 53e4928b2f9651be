# What R adds to a fit, and to a single update.
# Usage: Rscript overhead.R BCPC. It needs bcpc and the real rjags installed.

cohort_of <- function(subjects) {
  id <- rep(seq_len(subjects), each = 7)
  own <- function(mean, sd) rnorm(subjects, mean, sd)[id]
  t <- own(2, 1.5) + 3 * 0:6
  y1 <- own(70, 4) + own(-0.2, 0.3) * t + own(-3, 1) * pmax(t - own(16, 5), 0) + rnorm(length(t), 0, 4)
  y2 <- own(28, 4) + own(0.2, 0.3) * t + own(-0.6, 0.3) * pmax(t - own(11, 4), 0) + rnorm(length(t), 0, 2)
  round(data.frame(id, t, y1, y2), 2)
}

seconds <- function(work, times) {
  median(replicate(times, system.time(work())[["elapsed"]]))
}

print_row <- function(name, peer, ours) {
  cat(sprintf("| %s | %.3g | %.3g | %.2f |\n", name, peer, ours, ours / peer))
}

time_fit <- function(program, subjects, chains, iterations, times) {
  cohort <- cohort_of(subjects)
  file <- tempfile(fileext = ".csv")
  write.csv(cohort, file, row.names = FALSE)
  words <- c("--seed 1 --chains", chains, "--warmup", iterations, "--iter", iterations, "--overwrite --out", tempfile())
  shell <- function() system2(program, c("fit broken_stick --data", file, words), stdout = FALSE)
  ours <- function() {
    bcpc::bcpc("broken_stick", cohort, seed = 1, chains = chains, warmup = iterations, iter = iterations)
  }
  name <- sprintf("%s subjects, beside the command line", format(subjects, big.mark = ",", scientific = FALSE))
  print_row(name, seconds(shell, times), suppressWarnings(seconds(ours, times)))
}

time_updates <- function(stands_in) {
  if (stands_in) bcpc::use_as_rjags()
  line <- get(utils::data("LINE", package = "rjags", envir = environment()))
  loadNamespace("rjags")
  utils::capture.output(line$recompile())
  median(replicate(51, system.time(for (k in 1:1000) update(line, 1))[["elapsed"]]))
}

set.seed(1)
cat("| Work | Peer, s | Through bcpc's package, s | Ratio |\n|-|-|-|-|\n")
updates <- lapply(c(FALSE, TRUE), function(ours) parallel::mccollect(parallel::mcparallel(time_updates(ours))))
print_row("1,000 calls of `update(LINE, 1)`, beside rjags", updates[[1]][[1]], updates[[2]][[1]])
time_fit(commandArgs(TRUE)[1], 200, 4, 1000, 5)
time_fit(commandArgs(TRUE)[1], 100000, 1, 40, 1)
