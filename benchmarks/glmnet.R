# Times glmnet on the task in a folder. It speaks to the referee as worker.py does.
suppressMessages({
  library(glmnet)
  library(doMC)
})
setwd(commandArgs(TRUE)[1])
task <- jsonlite::fromJSON("task.json")
numbers <- function(name) readBin(name, "double", file.size(name) / 8)
say <- function(word) {
  cat(word, "\n", sep = "")
  flush(stdout())
}

x <- if (task$sparse) {
  sparseMatrix(i = numbers("indices"), p = numbers("indptr"), x = numbers("x"),
               dims = task$shape, index1 = FALSE)
} else {
  matrix(numbers("x"), task$shape[1])
}
y <- numbers("y")
weight <- numbers("weight")
lams <- numbers("lams")
fold <- if (file.exists("fold")) numbers("fold") + 1
family <- switch(task$family,
  gamma = Gamma(link = "log"),
  tweedie = statmod::tweedie(var.power = task$power, link.power = 0),
  inverse_gaussian = inverse.gaussian(link = "log"),
  negative_binomial = MASS::negative.binomial(task$theta),
  task$family
)
registerDoMC(task$cores)
glmnet.control(fdev = 0, devmax = 1) # never end a path early

path <- function() glmnet(x, y, family, weights = weight, alpha = task$l1_ratio, lambda = lams)
cross_validate <- function() {
  cv.glmnet(x, y, family = family, weights = weight, alpha = task$l1_ratio, lambda = lams,
            foldid = fold, parallel = !task$tiny)
}
keep <- function(fit) {
  coefs <- as.vector(as.matrix(coef(fit)))
  length(coefs) <- (ncol(x) + 1) * length(lams) # NA where a path failed to converge
  writeBin(coefs, "coefs")
}
timed <- function() {
  start <- Sys.time()
  fit <<- if (is.null(fold)) path() else cross_validate()
  as.numeric(Sys.time() - start, units = "secs")
}

invisible(glmnet(x[, 1:2], y, weights = weight, nlambda = 2)) # loads the code
if (task$heat) {
  say("heat")
  fit <- path()
  say("done")
  keep(fit)
}
say("start")
seconds <- timed()
say("done")
while (sum(seconds) < task$repeat_for) seconds <- c(seconds, timed())

keep(if (is.null(fold)) fit else fit$glmnet.fit)
report <- list(seconds = min(seconds), version = as.character(packageVersion("glmnet")))
if (!is.null(fold)) report$held_out <- min(fit$cvm)
jsonlite::write_json(report, "report.json", auto_unbox = TRUE, digits = NA)
