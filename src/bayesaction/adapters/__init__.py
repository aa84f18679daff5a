"""Labels come off here on the way in, and go back on here on the way out."""
