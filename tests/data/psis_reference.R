# Writes psis_reference.txt: log likelihoods, and what R's loo package makes of them.
# Usage: Rscript psis_reference.R > psis_reference.txt
# A case is two lines: chains, length, r_eff, elpd_loo, Pareto k, elpd_waic, p_waic and the log of the
# harmonic mean; then the log likelihoods in thousandths, chain after chain.
suppressMessages(library(loo))
set.seed(1)

case <- function(length, chains, phi, y, sd) {
  mu <- sd * sqrt(1 - phi^2) * replicate(chains, as.vector(arima.sim(list(ar = phi), length)))
  thousandths <- round(1000 * dnorm(y, mu, log = TRUE))
  log_lik <- array(thousandths / 1000, c(length, chains, 1))
  r_eff <- relative_eff(exp(log_lik))
  left_out <- suppressWarnings(loo(log_lik, r_eff = r_eff))
  penalised <- suppressWarnings(waic(log_lik))
  cat(chains, length, sprintf("%.17g", c(r_eff, left_out$pointwise[1, "elpd_loo"], pareto_k_values(left_out),
                                         penalised$pointwise[1, 1:2], -log(mean(exp(-log_lik))))), "\n")
  cat(format(as.vector(thousandths), scientific = FALSE, trim = TRUE), "\n")
}

case(250, 4, 0.01, 0.5, 0.2)
case(250, 4, 0.7, 2, 0.4)
case(500, 2, 0.3, 3, 0.6)
case(250, 4, 0.3, 3, 1.3)
case(40, 2, 0.01, 1, 0.3)
