"""Video models: a backbone for single frames, a temporal head, and their preprocessing."""
