"""An update (--init-from) trains on from a parent model, with new text alone.

It starts from the parent's two tables (start.py) and trains as any run does. Then each row keeps
only that share of its change which the new text is of all its text, up to half (merge.py).
"""
