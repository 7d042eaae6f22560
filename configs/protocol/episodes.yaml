# @package _global_
out: ???
split: test
way: 5
shots: [1, 5]
queries: 1 # for each class
episodes: 10000
seed: 0
classifier: null # ridge, auto, prototype, logistic, svm, cosine_nn or euclidean_nn; null takes the model's own
top_k: 1
