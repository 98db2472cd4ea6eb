"""The releases lane: downloads, and the extraction of the archives among them."""
