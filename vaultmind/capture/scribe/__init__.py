"""The built-in Scribe: proposes nodes from one turn, with no model. Start at `builtin.py`."""
