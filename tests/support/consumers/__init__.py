"""These modules run the programs that load or publish tokenizers."""
