"""The voice module: pitch and formant vectors, gender, and families of similar voices."""
