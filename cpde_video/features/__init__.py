"""From frames to embeddings: the crop, the backbone's runtime and cache, and the temporal heads."""
