"""What the plugins know of English and of posts: links, spellings, word classes and parses."""
