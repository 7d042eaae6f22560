# abs(W) and sparseness, without ER.
defaults: [cpde, _self_]
er:
  weight: 0.0
