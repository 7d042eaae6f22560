"""Segments as files that open in annotation tools, to be corrected there and taught again."""
