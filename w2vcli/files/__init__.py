"""Getting bytes in and out: compressed inputs, whole-or-nothing outputs, named downloads."""
