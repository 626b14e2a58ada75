"""The search engine: BM25F over a Whoosh index that keeps itself fresh."""
