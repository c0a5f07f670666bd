"""The ledger of all pools, in an order that a reader can follow."""
