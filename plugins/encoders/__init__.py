"""Hugging Face encoders: loading, fine-tuning and fast scoring. Only `options` is free of torch."""
