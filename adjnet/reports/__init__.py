"""The review of a model or a plan, as one page."""

from adjnet.reports.page import Report, report

__all__ = ["Report", "report"]
