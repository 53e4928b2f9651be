# Writes diagnostics_reference.txt: draws, and what R's posterior package makes of them.
# Usage: Rscript diagnostics_reference.R > diagnostics_reference.txt
# A case is three lines: name, chains, length, offset and scale; the statistics; and whole numbers
# k, chain after chain, whose draws are offset + k * scale.
suppressMessages(library(posterior))
set.seed(1)

ar <- function(n, chains, phi, size = 1000) {
  round(size * sqrt(1 - phi^2) * replicate(chains, as.vector(arima.sim(list(ar = phi), n))))
}

case <- function(name, k, offset = 0, scale = 1) {
  x <- offset + k * scale
  # Away from the offset, R's own rounding does not blur the reference.
  statistics <- suppressWarnings(c(mean(x), sd(x - offset), quantile(x, c(0.025, 0.5, 0.975)), mcse_mean(x - offset),
                                   ess_bulk(x), ess_tail(x), rhat(x)))
  cat(name, ncol(k), nrow(k), sprintf("%.17g", c(offset, scale)), "\n")
  cat(sprintf("%.17g", ifelse(is.na(statistics), NaN, statistics)), "\n")
  cat(format(k, scientific = FALSE, trim = TRUE), "\n")
}

case("independent", ar(100, 4, 0.01, 1e5), scale = 2^-10)
case("correlated", ar(250, 4, 0.9))
case("antithetic", ar(100, 2, -0.9))
case("odd_length", ar(101, 3, 0.5))
case("one_chain", ar(301, 1, 0.7))
case("ties", ar(150, 4, 0.6, 2))
case("repeats", apply(ar(40, 2, 0.3), 2, rep, each = 4))
case("indicator", (ar(200, 2, 0.5) > 600) + 0)
case("rare_indicator", (ar(200, 2, 0.5) > 2200) + 0)
case("even_indicator", matrix(sample(rep(0:1, 100)), 50))
case("constant", matrix(3, 20, 4), scale = 0.1)
case("one_chain_constant", cbind(ar(60, 2, 0.4), 7))
case("offset", ar(200, 4, 0.5, 1e5), offset = 1e9, scale = 2^-23)
case("heavy_tails", matrix(round(100 * rcauchy(400)^3), 100))
case("far_clusters", ar(100, 4, 0.2) + rep(c(0, 0, 0, 1e13), each = 100))
case("different_spreads", ar(100, 2, 0.2) * rep(c(1, 5), each = 100))
case("slow", ar(2400, 2, 0.9995, 100) + rep(c(0, 30), each = 2400))
case("six_draws", ar(6, 4, 0.1))
case("thirteen_draws", ar(13, 2, 0.8))
case("five_draws", ar(5, 4, 0.1))
