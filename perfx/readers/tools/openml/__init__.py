"""OpenML data sets: their descriptions, alone or with the ARFF file that has the rows."""
