# Writes the reference values of the distributions:
#   Rscript tests/data/dist_reference.R > tests/data/dist_reference.txt
# A line is "name kind n | parameters | x | values", and its values are, by kind:
#   point    the log density at x, and for a scalar of scalar parameters both log tails
#   moments  the mean of each element, then of each product x[i] x[j] with i <= j, over x draws
set.seed(1)
DRAWS <- 200000

emit <- function(name, kind, n, p, x, values) {
  show <- function(v) paste(sprintf("%.17g", v), collapse = " ")
  cat(name, kind, n, "|", show(p), "|", show(x), "|", paste(sprintf("%.14g", values), collapse = " "))
  cat("\n")
}
log_sum <- function(v) if (length(v) == 0 || max(v) == -Inf) -Inf else max(v) + log1p(sum(exp(v[-which.max(v)] - max(v))))
log_rest <- function(l) if (l > -log(2)) log(-expm1(l)) else log1p(-exp(l))

# Scalars. `d(x)` is the log density and `tail(x, lower)` a log tail, of which the smaller is trusted.
scalar <- function(name, p, at, d, tail) {
  for (x in unique(at[is.finite(at)])) {
    tails <- c(tail(x, TRUE), tail(x, FALSE))
    tails[which.max(tails)] <- log_rest(min(tails))
    emit(name, "point", 1, p, x, c(d(x), tails))
  }
}
LEVELS <- c(-600, -40, -4, -1.2)
spread <- function(q) signif(c(q(LEVELS, TRUE), q(rev(LEVELS), FALSE)), 12)

# One of R's own families, seen through x = shift + scale * z.
stock <- function(name, p, family, ..., shift = 0, scale = 1, also = NULL) {
  use <- function(prefix, z, extra) do.call(paste0(prefix, family), c(list(z), list(...), extra))
  at <- spread(function(l, lower) shift + scale * suppressWarnings(use("q", l, list(lower.tail = lower, log.p = TRUE))))
  scalar(name, p, c(at[at == 0 | abs(at) > 1e-300], also),
         function(x) use("d", (x - shift) / scale, list(log = TRUE)) - log(scale),
         function(x, lower) use("p", (x - shift) / scale, list(lower.tail = lower, log.p = TRUE)))
}

stock("dnorm", c(2, 0.25), "norm", 2, 2, also = c(-5000, 300))
stock("dlnorm", c(1, 4), "lnorm", 1, 0.5, also = c(-1, 0, 1e100))
for (df in c(0.4, 1, 4, 300, 1e8)) stock("dt", c(1, 4, df), "t", df, shift = 1, scale = 0.5, also = c(1, 1e200))
stock("dcauchy", c(-1, 2.5), "t", 1, shift = -1, scale = 2.5)  # R's dcauchy overflows far out
stock("dlogis", c(3, 4), "logis", 3, 0.25, also = 1e4)
stock("dunif", c(-2, 6), "unif", -2, 6, also = c(-3, 7))
stock("dexp", 3, "exp", 3, also = c(-1, 1e5))
for (p in list(c(0.001, 0.001), c(0.5, 2), c(1, 2), c(7, 0.1), c(5e4, 3)))
  stock("dgamma", p, "gamma", p[1], p[2], also = c(-1, 0, 1e-280, 1e7))
for (p in list(c(0.5, 0.5), c(1, 3), c(2.5, 40), c(0.02, 5), c(4000, 9000)))
  stock("dbeta", p, "beta", p[1], p[2], also = c(-0.1, 0, 1e-50, 1, 1.1))
for (p in list(c(0.6, 2), c(3, 0.01))) stock("dweib", p, "weibull", p[1], p[2]^(-1 / p[1]), also = c(0, 1e4))
for (df in c(1, 2, 9.5)) stock("dchisqr", df, "chisq", df, also = 0)
for (p in list(c(1, 3), c(2, 7), c(12, 30))) stock("df", p, "f", p[1], p[2], also = c(-1, 0))
for (m in c(0, 1e-3, 3.5, 800, 4e9)) stock("dpois", m, "pois", m, also = c(-1, 0, 1, 5000))

scalar("ddexp", c(1, 2), c(-900, -3, 0.8, 1, 1.5, 4, 900), function(x) dexp(abs(x - 1), 2, log = TRUE) - log(2),
       function(x, lower) {
         far <- pexp(abs(x - 1), 2, FALSE, TRUE) - log(2)
         if ((x < 1) == lower) far else log_rest(far)
       })
for (p in list(c(0.5, 2), c(6, 0.3)))
  scalar("dinvgamma", p, spread(function(l, lower) 1 / qgamma(l, p[1], p[2], lower.tail = !lower, log.p = TRUE)),
         function(x) dgamma(1 / x, p[1], p[2], log = TRUE) - 2 * log(x),
         function(x, lower) pgamma(1 / x, p[1], p[2], lower.tail = !lower, log.p = TRUE))
for (p in list(c(2, 3, 1.5), c(4, 0.5, 0.7)))
  scalar("dgen.gamma", p, spread(function(l, lower) qgamma(l, p[1], lower.tail = lower, log.p = TRUE)^(1 / p[3]) / p[2]),
         function(x) dgamma((p[2] * x)^p[3], p[1], log = TRUE) + log(p[3] / x) + p[3] * log(p[2] * x),
         function(x, lower) pgamma((p[2] * x)^p[3], p[1], lower.tail = lower, log.p = TRUE))
scalar("dpar", c(2.5, 3), c(1, 3, 3.001, 4, 10, 1e200), function(x) dexp(log(x / 3), 2.5, log = TRUE) - log(x),
       function(x, lower) pexp(log(x / 3), 2.5, lower, TRUE))

for (eta in c(-0.25, 0, 0.5)) {
  reduced <- function(x) if (eta == 0) (x - 1) / 2 else log(1 + eta * (x - 1) / 2) / eta
  at <- c(-2.9, -1, 1.01, 2, 5, 8.9, if (eta >= 0) 900)
  scalar("dgev", c(1, 2, eta), at,
         function(x) dexp(exp(-reduced(x)), log = TRUE) - reduced(x) - log(2 + eta * (x - 1)),
         function(x, lower) pexp(exp(-reduced(x)), 1, !lower, TRUE))
  scalar("dgpar", c(1, 2, eta), at, function(x) dexp(reduced(x), log = TRUE) - log(2 + eta * (x - 1)),
         function(x, lower) pexp(reduced(x), 1, lower, TRUE))
}

for (p in list(c(1, 2), c(-300, 0.01)))
  scalar("dgumbel", p, p[1] + c(-6, -3, -1, 0, 0.5, 2, 39, 41, 600) / p[2],
         function(x) dexp(exp(-p[2] * (x - p[1])), log = TRUE) + log(p[2]) - p[2] * (x - p[1]),
         function(x, lower) pexp(exp(-p[2] * (x - p[1])), 1, !lower, TRUE))

for (p in list(c(0.09, 3e-5), c(2, 0.5), c(1e-9, 4))) {
  hazard <- function(x) p[2] * expm1(p[1] * x) / p[1]
  scalar("dgpz", p, c(-1, 0, spread(function(l, lower) log1p(qexp(l, 1, lower, TRUE) * p[1] / p[2]) / p[1])),
         function(x) dexp(hazard(x), log = TRUE) + log(p[2]) + p[1] * x, function(x, lower) pexp(hazard(x), 1, lower, TRUE))
}

# (x / scale)^shape is F with 2 and 2 degrees of freedom.
for (p in list(c(0.6, 2), c(1, 3), c(3, 5), c(80, 0.01)))
  scalar("dlog.logis", p, c(-1, 0, p[2] * exp(c(-150, -40, -4, -1, 0, 0.5, 4, 40, 150) / p[1])),
         function(x) if (x < 0) -Inf else df((x / p[2])^p[1], 2, 2, log = TRUE) + log(p[1] / p[2] * (x / p[2])^(p[1] - 1)),
         function(x, lower) plogis(log(max(x, 0) / p[2]) * p[1], 0, 1, lower, TRUE))

# The tails are integrals of the density over log(x), outwards from x in units of its slope there.
for (p in list(c(2, 3), c(1, 1e-4), c(0.5, 4000))) {
  d <- function(x) if (x <= 0) -Inf else dnorm(sqrt(p[2] / x) * (x / p[1] - 1), log = TRUE) + log(p[2] / x^3) / 2
  # x at these normal scores
  at <- sapply(c(-35, -21, -6, -1.5, -0.5, -0.02, 0, 0.02, 0.7, 3, 19, 35), function(a)
    p[1] * exp(2 * asinh(a * sqrt(p[1] / p[2]) / 2)))
  scalar("dinv.gauss", p, c(-1, 0, signif(at, 12)), d, function(x, lower) {
    if (x <= 0) return(log(!lower))
    slope <- (p[2] / x - p[2] * x / p[1]^2 - 1) / 2
    unit <- (if (lower) -1 else 1) / (1 + abs(slope) + sqrt(p[2] / p[1]))
    if (slope * unit > 0.5) return(0)
    ratio <- function(u) exp(sapply(x * exp(unit * u), d) - d(x) + unit * u)
    d(x) + log(x * abs(unit) * integrate(ratio, 0, 120, rel.tol = 1e-12, subdivisions = 1000)$value)
  })
}

# R's noncentral functions lose their digits in the tails. There, mix the central ones.
trusted <- function(direct, mixed) {
  if (direct > -5) stopifnot(abs(direct - mixed) < 1e-7)
  mixed
}
for (p in list(c(1, 4, 3), c(-6, 1, 20), c(0.5, 1, 0.7))) {
  root <- sqrt(p[2])
  mix <- function(given) {
    u <- seq(-90, 5, by = 0.002)
    log_sum(dchisq(p[3] * exp(2 * u), p[3], log = TRUE) + log(2 * p[3] * 0.002) + 2 * u + given(exp(u)))
  }
  scalar("dnt", p, p[1] + c(-1e4, -30, -2, -0.5, 0, 1, 3, 30, 1e4),
         function(x) trusted(suppressWarnings(dt(x * root, p[3], p[1] * root, log = TRUE)) + log(root),
                             mix(function(s) dnorm(x * s, p[1], 1 / root, log = TRUE) + log(s))),
         function(x, lower) trusted(suppressWarnings(pt(x * root, p[3], p[1] * root, lower, TRUE)),
                                    mix(function(s) pnorm(x * s, p[1], 1 / root, lower, TRUE))))
}
for (p in list(c(3, 0), c(1, 2.5), c(6, 900))) {
  count <- 0:20000
  weight <- dpois(count, p[2] / 2, log = TRUE)
  scalar("dnchisqr", p, sum(p) * c(1e-8, 0.1, 0.9, 1, 1.1, 3, 300),
         function(x) log_sum(weight + dchisq(x, p[1] + 2 * count, log = TRUE)),
         function(x, lower) trusted(suppressWarnings(pchisq(x, p[1], p[2], lower, TRUE)),
                                    log_sum(weight + pchisq(x, p[1] + 2 * count, lower.tail = lower, log.p = TRUE))))
}

# Counts whose tails are plain sums of `mass`, the log probabilities of 0, 1, 2 and so on.
counts <- function(name, p, mass, at) {
  k <- seq_along(mass) - 1
  scalar(name, p, c(-1, 0.5, at), function(x) log_sum(mass[k == x]),
         function(x, lower) log_sum(mass[(k <= x) == lower]))
}
for (p in c(0, 1e-30, 0.3, 1)) counts("dbern", p, dbinom(0:1, 1, p, log = TRUE), 0:2)
for (p in list(c(0.3, 0), c(0, 5), c(1, 5), c(0.3, 12), c(1e-4, 30), c(0.6, 20000)))
  counts("dbin", p, dbinom(0:p[2], p[2], p[1], log = TRUE), round(p[2] * c(0, 0.002, 0.3, 0.597, 0.604, 0.999, 1, 2)))
stock("dbin", c(0.25, 1e11), "binom", 1e11, 0.25)
for (p in list(c(1, 3), c(0.4, 0), c(0.4, 0.3), c(0.05, 25)))
  counts("dnegbin", p, dnbinom(0:100000, p[2], p[1], log = TRUE), c(0, 1, 4, 400, 550, 30000))
for (p in list(c(5, 7, 9, 1), c(5, 7, 9, 3.5), c(900, 1200, 700, 0.6))) {
  weight <- dhyper(0:p[3], p[1], p[2], p[3], log = TRUE) + 0:p[3] * log(p[4])
  counts("dhyper", p, weight - log_sum(weight), c(0:6, 235, 250, 700))
}
for (p in list(c(0.4, 0.3, 8), c(30, 200, 100)))
  counts("dbetabin", p, lchoose(p[3], 0:p[3]) + lbeta(p[1] + 0:p[3], p[2] + p[3]:0) - lbeta(p[1], p[2]),
         c(0, 3, 8, 13, 99, 101))

# The rest: the log density at two draws and at `also`, and moments. `draw()` gives a value.
general <- function(name, n, p, d, draw = NULL, also = list()) {
  draws <- if (!is.null(draw)) matrix(replicate(DRAWS, c(draw())), ncol = DRAWS)
  for (x in unique(c(if (!is.null(draw)) list(draws[, 1], draws[, 2]), also))) emit(name, "point", n, p, x, d(x))
  if (is.null(draw)) return(invisible())
  products <- tcrossprod(draws) / DRAWS
  emit(name, "moments", n, p, DRAWS, c(rowMeans(draws), products[upper.tri(products, diag = TRUE)]))
}

w <- c(2, 0, 5, 1)
general("dflat", 1, NULL, function(x) 0, also = list(-1e300, 0, 7))
general("dloglik", 1, -3.25, function(x) -3.25, also = list(0, 1))
general("dcat", 4, w, function(x) log(sum(w[1:4 == x]) / 8), function() sample(4, 1, prob = w), list(0, 1.5, 2, 4, 5))
general("dpick", 1, c(0.3, 2.5, -1), function(x) log(0.3 * (x == 2.5) + 0.7 * (x == -1)),
        function() sample(c(2.5, -1), 1, prob = c(0.3, 0.7)), list(2.5, -1, 0))
general("dnormmix", 2, c(-1, 3, 4, 0.25, 3, 1),
        function(x) log_sum(log(c(0.75, 0.25)) + dnorm(x, c(-1, 3), c(0.5, 2), log = TRUE)),
        function() if (runif(1) < 0.75) rnorm(1, -1, 0.5) else rnorm(1, 3, 2), list(-500))
general("dmulti", 4, c(w, 9), function(x) if (sum(x) == 9) dmultinom(x, prob = w, log = TRUE) else -Inf,
        function() rmultinom(1, 9, w), list(c(1, 1, 6, 1), c(0, 0, 0, 9), c(1, 0, 1, 1)))

weights <- c(w, 0.01, 3)
sets <- combn(6, 3)
products <- combn(weights, 3, prod)
general("dsample", 6, c(weights, 3), function(x) log((sum(x) == 3) * prod(weights^x) / sum(products)),
        function() 1:6 %in% sets[, sample(ncol(sets), 1, prob = products)] + 0,
        list(c(1, 0, 0, 1, 1, 0), c(1, 1, 1, 0, 0, 0), c(1, 0, 0, 0, 0, 0)))

alpha <- c(0.4, 0, 5, 1)
general("ddirch", 4, alpha,
        function(x) if (x[2] != 0 || abs(sum(x) - 1) > 1e-9) -Inf else
          sum(dgamma(x[-2], alpha[-2], log = TRUE)) - dgamma(1, sum(alpha), log = TRUE),
        function() proportions(rgamma(4, alpha)), list(c(1e-200, 0, 0.5, 0.5), rep(0.25, 4), c(0.5, 0, 0.5, 0.5)))

S <- matrix(c(2, 0.6, -0.5, 0.6, 1, 0.2, -0.5, 0.2, 0.7), 3)
mu <- c(1, -2, 0.5)
far <- list(c(300, -200, 100))
for (name in c("dmnorm", "dmnorm.vcov")) {
  cov <- if (name == "dmnorm") solve(S) else S
  root <- chol(cov)
  general(name, 3, c(mu, S), function(x) mvtnorm::dmvnorm(x, mu, cov, log = TRUE), function() mu + rnorm(3) %*% root, far)
}
root <- chol(solve(S))
general("dmt", 3, c(mu, S, 11), function(x) mvtnorm::dmvt(x, mu, solve(S), df = 11),
        function() mu + rnorm(3) %*% root / sqrt(rchisq(1, 11) / 11), far)

at <- c(0, 1, 3, 3.5)
general("drw1", 4, c(2, at),
        function(x) if (abs(sum(x)) > 1e-9) -Inf else sum(dnorm(diff(x), 0, sqrt(diff(at) / 2), log = TRUE)),
        function() { x <- cumsum(c(0, rnorm(3, 0, sqrt(diff(at) / 2)))); x - mean(x) }, list(c(1, 2, 3, 4)))

log_det <- function(x) c(determinant(x)$modulus)
log_gamma3 <- function(a) 1.5 * log(pi) + sum(lgamma(a - 0:2 / 2))
if_definite <- function(d) function(x) {
  x <- matrix(x, 3)
  if (isSymmetric(x) && min(eigen(x)$values) > 0) d(x) else -Inf
}
odd <- list(c(1, 2, 0, 2, 1, 0, 0, 0, 1), c(1, 0.5, 0, 0, 1, 0, 0, 0, 1), c(1000 * S))
inverse <- solve(S)
general("dwish", 3, c(S, 4.5),
        if_definite(function(x) (0.5 * log_det(x) + 4.5 * log_det(S / 2) - sum(S * x)) / 2 - log_gamma3(2.25)),
        function() rWishart(1, 4.5, inverse), odd)
general("dinvwish", 3, c(S, 14),
        if_definite(function(x) (-18 * log_det(x) + 14 * log_det(S / 2) - sum(S * solve(x))) / 2 - log_gamma3(7)),
        function() chol2inv(chol(rWishart(1, 14, inverse)[, , 1])), odd)
# The correlations of a Wishart matrix with an identity scale and 2 eta + n - 1 degrees of freedom are LKJ.
general("dlkj", 3, 1.5,
        if_definite(function(x) if (x[1] != 1) -Inf else 0.5 * log_det(x) + 3 * lgamma(2.5) - log_gamma3(2.5)),
        function() cov2cor(rWishart(1, 5, diag(3))[, , 1]), odd)

DRAWS <- 2
fixed <- function(name, n, p, value, others) general(name, n, p, function(x) log(x == value), function() value, others)
for (t in c(0.5, 1, 1.5, 9)) fixed("dinterval", 2, c(t, 1, 2), sum(c(1, 2) < t), list(0, 1, 2))
for (p in list(c(2.347, 2), c(-1250.1, -2), c(2.5, 0))) fixed("dround", 1, p, round(p[1], p[2]), list(2.34, 3))
fixed("dsum", 3, c(0.1, 0.2, -4), -3.7, list(-3.7001))
fixed("dsum", 2, c(4e12, 3), 4e12 + 3, list(4e12 + 4))
