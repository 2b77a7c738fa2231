# The first replications of the cross-validation study, with glmnet's early stopping turned off.
# Run from this folder: Rscript cv_draws.R
library(glmnet)
glmnet.control(fdev = 0)
set.seed(12345)
methods <- c(ridge = 0, lasso = 1, "elastic net" = 0.5)
found <- NULL
for (sim in 0:7) {
  dealer <- findInterval(rnorm(200), c(-1, 0, 0.5, 1, 1.5))
  x <- cbind(rep(0:1, each = 100), outer(dealer, 0:4, "=="))
  y <- 30000 + 8000 * x[, 1] + 10000 * rnorm(200)
  se <- apply(x, 2, function(column) coef(summary(lm(y ~ column)))[2, 2])
  for (scaling in c("standardize", "adjusted")) for (method in names(methods)) {
    a <- if (scaling == "adjusted") mean(se) / se else rep(1, 6)
    fit <- cv.glmnet(x %*% diag(a), y, alpha = methods[[method]], relax = TRUE,
                     standardize = scaling == "standardize", control = list(thresh = 1e-18))
    beta <- round(as.numeric(coef(fit, s = "lambda.min")) * c(1, a), 2)
    names(beta) <- c("intercept", "suv", paste0("dealer", 1:5))
    found <- rbind(found, data.frame(sim, method, scaling, t(beta)))
  }
}
write.csv(found, "cv_draws.csv", row.names = FALSE, quote = FALSE)
