"""One report in each of its forms. Entries are other people's text, and stay text in every form."""
