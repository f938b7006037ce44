"""Tables of related strings: reading, completing, writing and evaluating them."""
