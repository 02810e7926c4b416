"""Users' files, read as data into plain arrays and lists."""
