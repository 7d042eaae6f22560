"""What a scan found, as tables, pictures and files for other tools, and how it compares with the truth."""
