"""What a table's rows say: effects, scaling laws, counter models, suite scores and the search strategy."""
