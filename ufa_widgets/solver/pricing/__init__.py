"""The pricing problem: finding the rules of lowest reduced cost."""
