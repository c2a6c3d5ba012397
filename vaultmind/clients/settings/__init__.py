"""Each client's settings files: where they lie, and how to change our part of them and nothing else."""
