"""Evidence for a model: a scene's records in LightRAG, narrowed to what a question mentions."""
