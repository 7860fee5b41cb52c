"""Large models with cycles, in NumPy's arrays. Floats only suggest; each result is then proved.

NumPy and SciPy take a while to load, so these modules are imported when a job needs them.
"""
