"""Running models: the embedder, the reranker and a language model's endpoint."""
