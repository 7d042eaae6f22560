# The plain cosine classifier.
defaults: [cpde, _self_]
absolute: false
sparseness: 0.0
er:
  weight: 0.0
