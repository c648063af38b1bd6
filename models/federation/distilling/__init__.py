"""Tasks in which sites send their answers to shared questions, and no weights."""
