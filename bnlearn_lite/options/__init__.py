"""Every option, declared once for the command, Python and scikit-learn. Nothing here loads a numerical library."""
