"""Data sets of clips: split lists, finding their files, and the frame store."""
