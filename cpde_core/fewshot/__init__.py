"""From embeddings to answers: episodes, views and their weights, classifiers, support sets and calibration."""
