"""What every model shares, and no mathematics: options, fitting, saving and scikit-learn."""
