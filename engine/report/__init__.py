"""Sums up a run's Parquet files as `metrics.json`, `tables/` and `report.html`."""

from .writing import write_report

__all__ = ["write_report"]
