"""What is known about each coding client."""
