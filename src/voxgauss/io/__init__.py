"""Files: audio, corpora, trial lists and arrays. Knows no model class."""
