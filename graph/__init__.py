"""The model, the two stores, the in-memory index, impact, risk and export."""
