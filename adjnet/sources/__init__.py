"""Where the rows are: in memory or on Dask."""
