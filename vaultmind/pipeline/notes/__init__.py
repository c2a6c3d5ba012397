"""Notes: long-form pages in folders of their own, with images."""
