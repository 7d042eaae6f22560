# @package _global_
# CPDE, Table 5, on a small video set: + auxiliary terms.
defaults:
  - override /dataset: actions41
  - override /head: auxiliary
