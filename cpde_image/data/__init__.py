"""Image data sets: their layouts, their class splits, and the array that they are decoded into."""
