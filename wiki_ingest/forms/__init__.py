"""One module for each form in which Wikipedia is published, each yielding the same pages."""
