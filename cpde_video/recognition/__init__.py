"""The recogniser: a model plus the embedded examples of a user's classes."""
