"""The live page of `pspec serve`. `live.py` is the loop, and `session.py` says what each control does."""
