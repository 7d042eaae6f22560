data:
  root: ??? # the videos, in any layout of docs/data.md
  splits: null # cmn, a folder of lists, a pattern with {split}, or one table; null splits the class folders
  seed: 0 # for a split by class
store: ???
decoder: av # or decord, which gives the same pixels more slowly
frames: 5
short_side: 256 # larger frames are shrunk to this
workers: null # decoding processes; null uses every core
