# @package _global_
out: ???
split: test
way: 5
shots: [1, 5]
queries: 1 # for each class
episodes: 10000
seed: 0
classifier: null # ridge, prototype, logistic, auto, svm, cosine_nn, euclidean_nn, tim, or for video otam, bi_mhm; null takes the model's own
dirichlet: null # a concentration, such as 2, makes the queries unbalanced
top_k: 1
