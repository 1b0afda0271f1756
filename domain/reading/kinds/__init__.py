"""One file for each kind of specific: how it is spotted in a sentence, and how it is looked up."""
