"""An encoded corpus to vectors."""
