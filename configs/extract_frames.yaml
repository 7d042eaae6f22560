data:
  root: ??? # the videos, in any layout of docs/data.md
  splits: null # cmn, a folder of lists, a pattern with {split}, or one table; null splits the class folders
  seed: 0 # for a split by class
store: ???
decoder: decord # or av, which is quicker and gives the same pixels
frames: 5
short_side: 256 # larger frames are shrunk to this
workers: null # decoding processes; null uses every core
