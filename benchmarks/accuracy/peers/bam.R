# Fits bam to the rows that bam.py wrote, and predicts those that have no rate.
suppressMessages(library(mgcv))
arguments <- commandArgs(TRUE)
rows <- read.csv("rows.csv", stringsAsFactors = TRUE)
training <- rows[!is.na(rows$RATE), ]
family <- eval(str2lang(arguments[2]))
model <- paste("RATE ~", arguments[1])
if (family$family == "poisson") { # R's Poisson likelihood wants whole counts
  training$COUNT <- round(training$RATE * training$WEIGHT)
  training$EXPOSURE <- training$WEIGHT
  training$WEIGHT <- rows$EXPOSURE <- 1
  model <- paste("COUNT ~ offset(log(EXPOSURE)) +", arguments[1])
}
used <- system.time(fit <- bam(
  as.formula(model), family, training,
  weights = WEIGHT, discrete = TRUE, nthreads = 1, drop.unused.levels = FALSE
))
rates <- predict(fit, rows[is.na(rows$RATE), ], type = "response")
writeBin(c(used[["user.self"]] + used[["sys.self"]], as.vector(rates)), "found")
writeLines(as.character(packageVersion("mgcv")), "version")
