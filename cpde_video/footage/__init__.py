"""Long videos: frames → blocks → an index of features → scores at each step → segments or candidates."""
