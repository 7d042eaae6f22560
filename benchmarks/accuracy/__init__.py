"""What `evaluate-video` does not measure: names, direction, calibration, the whole frame, scans and heatmaps."""
