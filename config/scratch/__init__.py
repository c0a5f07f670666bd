"""A throwaway Dibs made of real processes, for rehearsals, tests and benchmarks."""
