# Writes cohort.csv: Rscript models/data/cohort.R > models/data/cohort.csv
set.seed(1926)
subjects <- 238
ages_after_baseline <- seq(0, 18, by = 3)
width <- 3

correlated <- function(means, variances, correlation) {
  z <- rnorm(subjects)
  z <- cbind(z, correlation * z + sqrt(1 - correlation^2) * rnorm(subjects))
  t(means + sqrt(variances) * t(z))
}

# Baseline ages run from 64.3 to 84.6, with mean 70.4 and sd 4.8.
baseline <- 64.3 + (84.6 - 64.3) * rbeta(subjects, 0.83, 1.93)
cohort <- expand.grid(later = ages_after_baseline, id = seq_len(subjects))
cohort$t <- round(baseline[cohort$id] + cohort$later - 65, 2)

outcome <- function(level, slopes, onset, noise) {
  since <- cohort$t - onset[cohort$id]
  ramp <- pmin(pmax(since, 0), width)^2 / (2 * width) + pmax(since - width, 0)
  mean <- level[cohort$id] + slopes[cohort$id, 1] * (cohort$t - ramp) + slopes[cohort$id, 2] * ramp
  round(rnorm(nrow(cohort), mean, sqrt(noise)), 2)
}

onset <- correlated(c(15, 10), c(64, 16), 0.4)
cohort$y1 <- outcome(rnorm(subjects, 70, sqrt(15)), correlated(c(-0.2, -3), c(0.1, 2), 0.2), onset[, 1], 20)
cohort$y2 <- outcome(rnorm(subjects, 28, 4), correlated(c(0.2, -0.4), c(0.2, 0.2), -0.5), onset[, 2], 5)
write.csv(cohort[c("id", "t", "y1", "y2")], row.names = FALSE, quote = FALSE)
