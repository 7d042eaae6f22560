"""Long videos: windows, segments and what is made of them."""
