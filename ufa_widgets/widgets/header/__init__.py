"""The bar above the tabs, with its messages and the Export menu."""
