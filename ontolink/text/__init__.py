"""From the characters of notes to tokens, and back."""
