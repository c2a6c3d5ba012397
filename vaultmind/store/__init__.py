"""The vault as git holds it. The only package that speaks git."""
