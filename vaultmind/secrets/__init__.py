"""The one secret scanner."""
