"""Each module times one kind of work beside the code that a competent user would write for it."""
