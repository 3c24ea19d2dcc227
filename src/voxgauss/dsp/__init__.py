"""Signal processing: arrays in, arrays out. It knows no speakers."""
