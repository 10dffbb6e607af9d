"""The layers between the features and the tags: recurrences, graphs and the CRF."""
