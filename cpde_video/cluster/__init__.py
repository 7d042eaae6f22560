"""Scans on several machines, through Dask. A video is one task."""
