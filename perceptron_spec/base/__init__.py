"""What every package needs: diagnostics, exact numbers, files, limits and deadlines."""
