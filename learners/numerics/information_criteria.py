"""The information criteria of a maximum-likelihood fit (Burnham and Anderson 2002)."""

import math


def compute_aic(log_likelihood: float, parameter_count: int) -> float:
    """Compute Akaike's information criterion."""
    return 2 * parameter_count - 2 * log_likelihood


def compute_criteria(
    log_likelihood: float, parameter_count: int, token_count: float
) -> dict[str, float | None]:
    """Return `aic`, `aicc` and `bic`. AICc is None unless `token_count` > `parameter_count` + 1."""
    aic = compute_aic(log_likelihood, parameter_count)
    aicc = None
    if (residual_df := token_count - parameter_count - 1) > 0:
        aicc = aic + 2 * parameter_count * (parameter_count + 1) / residual_df
    bic = parameter_count * math.log(token_count) - 2 * log_likelihood
    return {"aic": aic, "aicc": aicc, "bic": bic}
