"""Results laid out as terminal text, Markdown, LaTeX, HTML, CSV and plots."""
