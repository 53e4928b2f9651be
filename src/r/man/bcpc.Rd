\name{bcpc}
\alias{bcpc}
\alias{resume}
\alias{open_run}
\alias{print.bcpc_fit}
\title{Fit a Model}
\description{
\code{bcpc} compiles a model and samples until it has converged. \code{resume} takes a fit further, and
\code{open_run} reads a folder that \code{out} or the command line wrote.
}
\usage{
bcpc(model, data = NULL, ..., set = NULL, where = NULL, prior = NULL,
     seed = NULL, out = NULL, progress = interactive())

resume(fit, ..., progress = interactive())

open_run(path)
}
\arguments{
  \item{model}{A \link{shipped} model's name, a file's path, or a model's text, such as \code{\link{new_model}} gives.}
  \item{data}{A data frame, a named list of vectors and arrays, or a file's path; or an unnamed list of several.
    A date is days since 1970. A factor whose levels are all numbers gives those, and any other its codes.}
  \item{\dots}{Other options of the command \code{fit} or \code{resume}, with \code{_} for \code{-}: \code{chains},
    \code{iter}, \code{ess}, \code{max_time}, \code{monitor}, \code{inits}, \code{keep_columns}, \code{prior_only},
    \code{threads} and the rest. \code{TRUE} gives a switch, and a vector repeats the option.}
  \item{set}{Named expressions, as text, that define the model's data from yours: \code{c(t = "age - 65")}.}
  \item{where}{A condition, as text, that chooses rows.}
  \item{prior}{Statements that replace the model's, a file of them, or a shipped prior's name.}
  \item{seed}{By default it is drawn from R's random numbers, so \code{\link{set.seed}} fixes the fit.}
  \item{out}{A folder in which to keep the run. The fit then only points to it.}
  \item{progress}{Whether to show a bar.}
  \item{fit}{A fit.}
  \item{path}{A run folder.}
}
\details{
The work is done in another process, so a crash or a lack of memory is an error, and R goes on. An interrupt returns
the draws so far.

A fault is an error of class \code{bcpc_error}, which gives the model's line. A fit that has not converged gives a
warning of class \code{bcpc_unconverged}, and warns again whenever it is used.

Without \code{out}, the fit holds its whole run in memory, \strong{with the rows and columns of the data that were used}.
So it can be saved or sent to a parallel worker, and should be shared as those data would be. While a function works on
it, it is also in a private temporary folder, which is removed even if R is killed.
}
\value{
A \code{bcpc_fit}: a list with \code{converged}, the \code{verdict} in words, the \code{seed} and the \code{iterations}
of each chain. See \link{findings} for what to do with it.
}
\examples{
line <- "model {
  for (i in 1:length(dist)) { dist[i] ~ dnorm(a + b * speed[i], sd = sigma) }
  a ~ dnorm(0, sd = 100)
  b ~ dnorm(0, sd = 100)
  sigma ~ dunif(0, 100)
}"
fit <- bcpc(line, cars, seed = 1)
fit
summary(resume(fit, iter = 5000))
summary(bcpc(line, cars, prior = "b ~ dnorm(3, sd = 0.1)"))
}
