defaults:
  - /head@head: cpde
  - _self_

name: cpde
split:
  weight: 0.5 # α1; 0 switches it off
  rows: 2
  columns: 2
  permutations: 24
rotation:
  weight: 0.5 # 0 switches it off
self_supervised_share: 1.0 # of each batch, to be rotated and to be split
