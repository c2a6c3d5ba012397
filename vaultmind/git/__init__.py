"""Questions to git about the project's code."""
