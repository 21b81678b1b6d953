"""Reading posts from the files that people have. `docs/inputs.md` is the manual."""

from .source import Source, open_posts

__all__ = ["Source", "open_posts"]
