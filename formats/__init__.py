"""Users' files: labelled sentences, documents to tag, tagged output and scores. No torch."""
