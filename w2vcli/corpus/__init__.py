"""Text to a vocabulary and an encoded corpus."""
