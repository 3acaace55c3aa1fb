"""Finding the commit that changed a noisy figure. Nothing here knows of git or the store."""
