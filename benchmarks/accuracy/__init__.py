"""What `evaluate-video` does not measure: names, direction, calibration, scans and heatmaps."""
