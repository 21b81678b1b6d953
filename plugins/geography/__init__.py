"""The cities and polygons behind the `places` step."""
