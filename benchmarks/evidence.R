# Fits cv.glmnet with its defaults to each split in a folder that evidence.py wrote.
suppressMessages(library(glmnet))
arguments <- commandArgs(TRUE)
setwd(arguments[1])
family <- switch(arguments[2],
  gamma = Gamma(link = "log"),
  tweedie = statmod::tweedie(var.power = 1.5, link.power = 0),
  arguments[2]
)
numbers <- function(name) readBin(name, "double", file.size(name) / 8)
x <- as(readMM("x.mtx"), "CsparseMatrix")
if (nnzero(x) > 0.3 * prod(dim(x)) || !is.character(family)) x <- as.matrix(x)
y <- numbers("y")
weight <- numbers("weight")

for (split in seq_len(as.integer(arguments[3])) - 1) {
  part <- function(name) numbers(paste0(name, split)) + 1
  train <- part("train")
  fit <- cv.glmnet(x[train, ], y[train], weight[train], family = family, foldid = part("fold"))
  means <- predict(fit, x[part("test"), ], s = c(fit$lambda.min, fit$lambda.1se), type = "response")
  writeBin(as.vector(means), paste0("means", split))
}
