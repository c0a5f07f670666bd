"""Paying in Stars: invoices, their routes, refunds and reconciliation."""
