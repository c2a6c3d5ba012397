"""Tasks: their own front matter, and closing them on evidence."""
