"""The program language, the grammar that writes it and the executor that runs it."""
