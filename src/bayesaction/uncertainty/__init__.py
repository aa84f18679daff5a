"""Monte Carlo error: how far finitely many draws can be trusted."""
