"""The command line. SymPy loads only once a command runs, so that --help is instant."""
