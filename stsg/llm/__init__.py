"""Language models: named backends, one `Model` interface over both SDKs, and the prompts of the two LLM routes."""
