# Equation 6 as the paper prints it: on raw features, and reducing f instead of |f|.
defaults: [cpde, _self_]
er:
  normalize: false
  literal: true
