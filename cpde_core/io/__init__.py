"""Files: safe writing, versioned formats, caches and users' lists."""
