"""Parts of `forget`: which versions of a file belong together, and the local files that may hold its words."""
