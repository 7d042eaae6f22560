"""From a video file to a few upright RGB frames. Nothing here imports torch, so workers start quickly."""
