# The primitive-enhancing head, with the paper's values.
temperature: 30.0 # τ
absolute: true # W = abs(W)
sparseness: 0.1 # 0 switches it off
er:
  weight: 0.1 # α2; 0 switches it off
  top: 5 # D*
  enlarge: 1.0 # λ1
  reduce: 0.5 # λ2
  normalize: true # apply it to L2-normalised features
  literal: false # reduce f, as equation 6 has it, instead of |f|
  start_epoch: 0 # it is off for so many epochs
  warmup_epochs: 0 # and then rises over so many
