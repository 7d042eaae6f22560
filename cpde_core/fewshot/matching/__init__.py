"""Methods that match two clips frame by frame, one a file.

Each takes the cosine distances between frames, [T, T′, ...], and returns the distances between the clips, [...].
Each is symmetric.
"""
